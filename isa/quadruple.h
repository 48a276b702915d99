// glibc's functions of quadruple precision, which its header hides from Clang. They are done in software, so
// they give the same result on every host.
#pragma once

#include <math.h>

#if !__HAVE_FLOAT128
__float128 atan2f128(__float128 y, __float128 x);
__float128 cosf128(__float128 x);
__float128 exp2f128(__float128 x);
__float128 expm1f128(__float128 x);
__float128 fabsf128(__float128 x);
__float128 log1pf128(__float128 x);
__float128 log2f128(__float128 x);
__float128 logf128(__float128 x);
__float128 remquof128(__float128 x, __float128 y, int *quotient);
__float128 sinf128(__float128 x);
#endif
