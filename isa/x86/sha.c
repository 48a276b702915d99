// The SHA extensions, which many Intel hosts lack. SHA-1 keeps its words from the top of a register down.
#include "isa/x86/execute.h"

static uint32_t rotate_right(uint32_t value, uint32_t count)
{
    return value >> count | value << (32 - count);
}

static uint32_t rotate_left(uint32_t value, uint32_t count)
{
    return rotate_right(value, 32 - count);
}

static uint32_t choose(uint32_t x, uint32_t y, uint32_t z)
{
    return (x & y) | (~x & z);
}

static uint32_t majority(uint32_t x, uint32_t y, uint32_t z)
{
    return (x & y) | (z & (x | y));
}

static union vector sha1_rounds(const uint32_t *state, const uint32_t *words, uint32_t stage)
{
    static const uint32_t constants[] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
    uint32_t a = state[3], b = state[2], c = state[1], d = state[0];
    uint32_t e = 0; // sha1nexte has added it to the first word
    for (uint32_t round = 0; round < 4; round++) {
        uint32_t mixed = stage == 0 ? choose(b, c, d) : stage == 2 ? majority(b, c, d) : b ^ c ^ d;
        uint32_t next = rotate_left(a, 5) + mixed + e + words[3 - round] + constants[stage];
        e = d;
        d = c;
        c = rotate_left(b, 30);
        b = a;
        a = next;
    }
    return (union vector){.dwords = {d, c, b, a}};
}

static union vector sha1_schedule(const uint32_t *partial, const uint32_t *latest)
{
    union vector words = {0};
    for (uint32_t index = 4; index--;)
        words.dwords[index] = rotate_left(partial[index] ^ (index ? latest[index - 1] : words.dwords[3]), 1);
    return words;
}

static union vector sha256_rounds(const uint32_t *cdgh, const uint32_t *abef, const uint32_t *words)
{
    uint32_t a = abef[3], b = abef[2], c = cdgh[3], d = cdgh[2];
    uint32_t e = abef[1], f = abef[0], g = cdgh[1], h = cdgh[0];
    for (uint32_t round = 0; round < 2; round++) {
        uint32_t first = h + (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25)) +
                         choose(e, f, g) + words[round];
        uint32_t second =
            (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22)) + majority(a, b, c);
        h = g;
        g = f;
        f = e;
        e = d + first;
        d = c;
        c = b;
        b = a;
        a = first + second;
    }
    return (union vector){.dwords = {f, e, b, a}};
}

static union vector sha256_begin_schedule(const uint32_t *oldest, const uint32_t *next)
{
    union vector words = {0};
    for (uint32_t index = 0; index < 4; index++) {
        uint32_t word = index < 3 ? oldest[index + 1] : next[0];
        words.dwords[index] = oldest[index] + (rotate_right(word, 7) ^ rotate_right(word, 18) ^ word >> 3);
    }
    return words;
}

static union vector sha256_end_schedule(const uint32_t *partial, const uint32_t *latest)
{
    union vector words = {0};
    for (uint32_t index = 0; index < 4; index++) {
        uint32_t word = index < 2 ? latest[index + 2] : words.dwords[index - 2];
        words.dwords[index] = partial[index] + (rotate_right(word, 17) ^ rotate_right(word, 19) ^ word >> 10);
    }
    return words;
}

static union vector compute(const struct x86_instruction *instruction, const uint32_t *left,
                            const uint32_t *right)
{
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_SHA1RNDS4:
        return sha1_rounds(left, right, instruction->immediates[0] % 4);
    case ZYDIS_MNEMONIC_SHA1NEXTE:
        return (union vector){.dwords = {right[0], right[1], right[2], right[3] + rotate_left(left[3], 30)}};
    case ZYDIS_MNEMONIC_SHA1MSG1:
        return (union vector){
            .dwords = {left[0] ^ right[2], left[1] ^ right[3], left[2] ^ left[0], left[3] ^ left[1]}};
    case ZYDIS_MNEMONIC_SHA1MSG2:
        return sha1_schedule(left, right);
    case ZYDIS_MNEMONIC_SHA256RNDS2:
        return sha256_rounds(left, right, instruction->operands[2]);
    case ZYDIS_MNEMONIC_SHA256MSG1:
        return sha256_begin_schedule(left, right);
    default:
        return sha256_end_schedule(left, right);
    }
}

void x86_sha(struct executor *executor, const struct instruction *common)
{
    const struct x86_instruction *instruction = x86_instruction(common);
    union vector source = x86_source(executor, instruction);
    union vector result = compute(instruction, x86_first_source(instruction)->dwords, source.dwords);
    x86_set_result(instruction, &result);
}
