// Explicit vectors, and the built-in functions that only some targets have.
#include "common.h"

#if defined(__ALTIVEC__)
#include <altivec.h>
#elif defined(__AVX2__)
#include <immintrin.h>
#endif

typedef uint8_t bytes __attribute__((vector_size(32)));
typedef int16_t halves __attribute__((vector_size(32)));
typedef int32_t words __attribute__((vector_size(32)));
typedef uint64_t longs __attribute__((vector_size(32)));
typedef float floats __attribute__((vector_size(32)));
typedef double doubles __attribute__((vector_size(32)));

enum {
    COUNT = 200
};

static words input[COUNT + 1], output[COUNT][4];

KERNEL void use_generic_vectors(void)
{
    for (size_t at = 0; at < COUNT; at++) {
        words left = input[at];
        words right = input[at + 1];
        words smaller = (left < right & left) | (left >= right & right);
        floats scaled = __builtin_convertvector(left >> 12, floats) * 0.37F + 1.25F;
        doubles spread = __builtin_convertvector((longs)right >> 20, doubles);
        output[at][0] = __builtin_shufflevector(smaller, left >> (right & 31), 9, 0, 15, 3, 3, 12, 6, 8);
        output[at][1] = (words)(((halves)left >> 9) * ((halves)right >> 8)) ^ (words)((bytes)left / 7);
        output[at][2] =
            __builtin_convertvector(scaled, words) + (words)((longs)left * (longs)right >> 2 & 0xfffffff);
        output[at][3] = (words)(spread * spread - 3.5);
        output[at][0][right[0] & 7] = left[right[1] & 7];
        output[at][1] = left / (right >> 16 | 1) ^ output[at][1];
    }
}

#if defined(__MMA__)
KERNEL void use_built_ins(void)
{
    typedef __vector unsigned char row;
    row *rows = (row *)input;
    __vector_quad integers;
    __vector_quad singles;
    __vector_quad wide;
    __builtin_mma_xxsetaccz(&integers);
    __builtin_mma_xxsetaccz(&singles);
    __builtin_mma_xxsetaccz(&wide);
    for (size_t at = 0; at < COUNT; at++) {
        __vector float numbers = vec_ctf((__vector int)rows[at], 20);
        __vector double both[2] = {{draw_real(), draw_real()}, {numbers[0], numbers[1]}};
        __vector_pair pair;
        memcpy(&pair, both, sizeof(pair));
        __builtin_mma_xvi8ger4pp(&integers, rows[at], rows[at + 1]);
        __builtin_mma_pmxvi16ger2spp(&integers, rows[at], rows[at + 2], 13, 7, 2);
        __builtin_mma_xvf32gerpp(&singles, (row)numbers, (row)(numbers + 1));
        __builtin_mma_xvf64gernp(&wide, pair, (row)both[1]);
        row *results = (row *)output[at];
        results[0] = vec_ternarylogic(rows[at], rows[at + 1], vec_stril(rows[at + 2] & 7), 0x96);
        results[1] = vec_blendv(rows[at + 2], vec_genpcvm(rows[at], 2), rows[at + 1]);
        results[2] = vec_xl_len((unsigned char *)input + at, at % 17);
        output[at][2][0] = (int32_t)(__builtin_pdepd(draw(), at * at) + vec_extractm(rows[at]));
    }
    __builtin_mma_disassemble_acc(output[0], &integers);
    __builtin_mma_disassemble_acc(output[1], &singles);
    __builtin_mma_disassemble_acc(output[2], &wide);
}
#elif defined(__ALTIVEC__)
KERNEL void use_built_ins(void)
{
    typedef __vector unsigned char row;
    row *rows = (row *)input;
    for (size_t at = 0; at < COUNT; at++) {
        row *results = (row *)output[at];
        results[0] = vec_perm(rows[at], rows[at + 1], rows[at + 2]);
        results[1] = vec_adds(vec_avg(rows[at], rows[at + 1]), vec_popcnt(rows[at]));
        results[2] = (row)vec_msum(rows[at], rows[at + 1], (__vector unsigned)rows[at + 2]);
        results[3] = (row)vec_packs((__vector int)rows[at] >> 14, (__vector int)rows[at + 1]);
    }
}
#elif defined(__AVX2__)
KERNEL void use_built_ins(void)
{
    __m256i *rows = (__m256i *)input;
    for (size_t at = 0; at < COUNT; at++) {
        __m256i *results = (__m256i *)output[at];
        results[0] = _mm256_shuffle_epi8(_mm256_permutevar8x32_epi32(rows[at], rows[at + 1]), rows[at]);
        results[1] = _mm256_i32gather_epi32((int32_t *)input, _mm256_srli_epi32(rows[at], 23), 4);
        results[2] =
            _mm256_maddubs_epi16(_mm256_maskload_epi32((int32_t *)&rows[at], rows[at + 1]), rows[at]);
        output[at][3][0] =
            (int32_t)_pdep_u64(draw(), _pext_u64(draw(), at * at)) ^ _mm256_movemask_epi8(rows[at]);
    }
}
#else
static void use_built_ins(void) {}
#endif

int main(void)
{
    fill(input, sizeof(input));
    use_generic_vectors();
    SHOW(output);
    use_built_ins();
    SHOW(output);
    return 0;
}
