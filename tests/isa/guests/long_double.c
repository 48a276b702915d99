// On x86-64 these go through x87's transcendental instructions. Double precision would show in the 17th
// digit.
#include <math.h>
#include <stdio.h>

int main(void)
{
    for (volatile long double x = 0.125L; x < 3; x += 0.625L) {
        long double sine, cosine, tangent, one;
        __asm__("fsincos" : "=t"(cosine), "=u"(sine) : "0"(x));
        __asm__("fptan" : "=t"(one), "=u"(tangent) : "0"(x));
        printf("%.17Lg %.17Lg %.17Lg %.17Lg %.17Lg\n", expl(x), logl(x), log1pl(x), atan2l(x, -3),
               powl(x, 2.7L));
        printf("%.17Lg %.17Lg %.17Lg %.17Lg %.17Lg\n", fmodl(1e40L, x), sine, cosine, tangent, one);
    }
    return 0;
}
