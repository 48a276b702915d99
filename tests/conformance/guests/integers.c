// Long numbers, modular arithmetic, checksums and bit boards.
#include "common.h"

typedef unsigned __int128 wide;

enum {
    LIMBS = 40
};

KERNEL void print_factorial(uint32_t of)
{
    uint64_t limbs[LIMBS] = {1};
    for (uint64_t factor = 2; factor <= of; factor++) {
        wide carry = 0;
        for (size_t at = 0; at < LIMBS; at++, carry >>= 64)
            limbs[at] = (uint64_t)(carry += (wide)limbs[at] * factor);
    }
    for (int32_t group = 0; group < 30; group++) {
        wide rest = 0;
        for (size_t at = LIMBS; at--;) {
            rest = rest << 64 | limbs[at];
            limbs[at] = (uint64_t)(rest / 1000000000000000000);
            rest %= 1000000000000000000;
        }
        printf("%018" PRIu64 "\n", (uint64_t)rest);
    }
}

KERNEL uint64_t power_modulo(uint64_t base, uint64_t exponent, uint64_t modulus)
{
    uint64_t result = 1;
    for (; exponent; exponent /= 2, base = (wide)base * base % modulus)
        if (exponent % 2)
            result = (wide)result * base % modulus;
    return result;
}

KERNEL uint64_t common_divisor(uint64_t left, uint64_t right)
{
    int32_t twos = __builtin_ctzll(left | right);
    for (left >>= __builtin_ctzll(left); right; right -= left) {
        uint64_t odd = right >> __builtin_ctzll(right);
        right = odd > left ? odd : left;
        left = odd > left ? left : odd;
    }
    return left << twos;
}

KERNEL uint32_t checksum(const uint8_t *bytes, size_t size)
{
    uint32_t remainder = UINT32_MAX;
    for (size_t bit = 0; bit < 8 * size; bit++)
        remainder = remainder >> 1 ^ ((remainder ^ bytes[bit / 8] >> bit % 8) & 1 ? 0xedb88320 : 0);
    return ~remainder;
}

KERNEL uint32_t count_queens(uint32_t free_columns, uint32_t left, uint32_t right)
{
    uint32_t count = !free_columns;
    for (uint32_t open = free_columns & ~left & ~right; open; open &= open - 1) {
        uint32_t queen = open & -open;
        count += count_queens(free_columns ^ queen, (left | queen) << 1, (right | queen) >> 1);
    }
    return count;
}

static int32_t words[3][203];
static int64_t longs[3][203];

KERNEL void divide_arrays(void)
{
    for (size_t at = 0; at < 203; at++)
        words[2][at] = words[0][at] / (words[1][at] >> 20 | 1) + words[0][at] % 1000;
    for (size_t at = 0; at < 203; at++)
        longs[2][at] = (int64_t)((uint64_t)longs[0][at] * longs[1][at]) % (longs[1][at] >> 9 | 1);
    for (size_t at = 0; at < 203; at++)
        words[1][at] =
            __builtin_popcount(words[0][at]) + (int32_t)((int64_t)words[0][at] * words[1][at] >> 33);
}

int main(void)
{
    uint64_t results[100];
    fill(words, sizeof(words));
    fill(longs, sizeof(longs));
    print_factorial(300);
    for (size_t at = 0; at < 100; at++) {
        uint64_t modulus = draw() | 1;
        uint64_t product;
        results[at] = power_modulo(draw(), modulus >> 40, modulus) +
                      common_divisor(modulus, draw() << 3 | 8) +
                      __builtin_mul_overflow(modulus >> at % 64, at, &product) + __builtin_bswap64(product);
    }
    divide_arrays();
    SHOW(results);
    SHOW(words);
    SHOW(longs);
    printf("%x %u\n", checksum((uint8_t *)words, sizeof(words)), count_queens(255, 0, 0));
    return 0;
}
