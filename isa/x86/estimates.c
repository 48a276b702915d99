// rcpps, rsqrtps and their scalar forms, with the very bits that a Zen gives. Intel's differ.
#include "isa/x86/execute.h"

#include <pthread.h>

enum table {
    RECIPROCAL,
    ROOT_FROM_1, // the reciprocal square root, from 1 to 2
    ROOT_FROM_2, // and from 2 to 4
    TABLE_COUNT,
};

enum {
    INTERVALS = 1 << 12, // only the first 12 bits of the fraction count, and the estimate has as many
    FRACTION_BITS = 23,
    IGNORED_BITS = FRACTION_BITS - 12,
    MAX_EXPONENT = 0xff,
    BIAS = 127,
    INFINITE = MAX_EXPONENT << FRACTION_BITS,
    QUIET = 1 << (FRACTION_BITS - 1),
};

#define SIGN 0x80000000U

// Measured on a Zen 3. Two bits for each interval: its estimate, less the truncated value at its middle,
// plus 1.
static const uint64_t corrections[TABLE_COUNT][INTERVALS / 32] = {
    {
        0xaaa55550aaa55550, 0xaaa55550affaaaa5, 0xaafaaaa5bffaaaa6, 0xaaa6aaa5aaa55aa5, 0xaaa6aaaaaaaaaaaa,
        0x6aa6aaba56a55aa5, 0x6aaaabfa6aaaabfa, 0x15656aaa56a6aafa, 0xaaa69655a9a59554, 0xbebaaaa9a9a59655,
        0xaeaaaaa9aaa69a59, 0xaaaaaaaaaebaaaaa, 0x596596596aaaaaaa, 0x69aaaaae69a69aaa, 0x59a6aaaa69aaaaae,
        0x59a6abae55659a6a, 0xbaaaaa55baaaa655, 0xaaa66655aaaaaa55, 0xaa666655bbbbaa99, 0xaaaaaa99aaaaaa99,
        0x6666aa99aaaaaa99, 0x666aaa99aabbbbaa, 0xaaaabbaa6aaaabaa, 0x66aaabaa6aaabbaa, 0xbeebaaa9aaa69965,
        0xaaaa9a65aaa69965, 0xaaaaaa69baaaaa69, 0x65965965a9a69a69, 0x65965965aaaaaaaa, 0x69a69a6a69a69a69,
        0x65a69a6a69a69aaa, 0x69aaaaba55965a69, 0xaaa6a6959a965655, 0xaeaaaaa9aeaaaaa9, 0xaaa6aaa9aeaaaaa9,
        0xaeababaa9a96a6a5, 0xaaaaabaa9aa6a6a9, 0x5a5696a55a5696a5, 0x595696a95a5696a9, 0x5aa6abaa555656a5,
        0xaafaaaaaa9aaa56a, 0xa9aaa56a95aa9569, 0xaaaaaa6aaaaaaa6a, 0x95aaa56aa9aaaa6a, 0xaaaaaaba55aa556a,
        0xa5aaaaba55aa956a, 0x55aa956a55a5556a, 0x55aaa96a55aaa96a, 0xaaa95555aaaaa555, 0xaaaaaaaaeaaaaaaa,
        0xaaaaaaaaaa555555, 0xaaa55555aaaaaaaa, 0xaaaaaaaaaaaaaaaa, 0xaaaaaaaaaaaaaaaa, 0xaaaaaaaa5555aaaa,
        0x55556aaaaaaaaaaa, 0xaaaaa5aaaaaaa555, 0xaaaaa55555aaa555, 0xaaaaa55aaaaaa555, 0xaaaaa556aaaaa55a,
        0x555aa55556aaa555, 0x56aaa556aaaaaaaa, 0x55aaa55aaaaabaaa, 0x5555a5556aaaaaaa, 0xaafaaaaaaaaaaa96,
        0x55a5559555a55595, 0xaaaaaaaaaabaaaea, 0x56a56a95aaa6aa96, 0x6aa5aa9aaabaaaea, 0x5aa5aa9a55655695,
        0x55a55a95aaaaaaea, 0x5aa5aaaa56a56a9a, 0x5a5695a55a569565, 0x5a5595655a5695a5, 0xaaaaaaaaabaaeaba,
        0x565695a56a5a96a5, 0x5a5696a5aa6aaaaa, 0x565695a5aa6aaaaa, 0xaa6aaaba5a5a9aa6, 0x565696a6555595a5,
        0xaaaaaa96a6a6a696, 0xa6a6a696a6aaaa9a, 0xa5a5a596a6a6a696, 0xaaaaaaaa65656595, 0x65656595a5a6a696,
        0x6565a595a6a6aa9a, 0x55656595a6a6aa9a, 0xa6a6aa9a65a5a696, 0xaaaa69a6a69a6965, 0xaaaaaaa6aaaaa9a6,
        0xaaaaaaaaaaaaaaaa, 0xaaaa69a6aaaaaaaa, 0x65965965a69a69a6, 0xaaaaaaaa65965555, 0xaaaaaaaa659669a6,
        0x55555565a69a69a6, 0xaa69a65966596555, 0x66596555baaaaa69, 0xaa69aa69a669a659, 0xbaaaaaaaaaaaaa6a,
        0x6559655565556555, 0x6555655565556559, 0xaa6aaaaaaaaaaaaa, 0x6659a669a669aa6a, 0xaaaaaaaa65996659,
        0x65996659a6a9a669, 0x65996659a6a9aa6a, 0x55996659a6aaaaaa, 0x5595655966a9aa6a, 0x66a9aa6a65996669,
        0x55956659aaaaaaae, 0x6599a66a55996669, 0x6655995566559955, 0x6655999566559995, 0x6555995566559955,
        0xaaa6aaaaaaaaeaaa, 0x66659999a666aa99, 0xaaa6aaaa55559995, 0x555599956666a999, 0x66559999a666aaaa,
        0x66555999aa666aaa, 0x55555999a6666aaa, 0xaaaa6aaa66666aa9, 0x66666aa955555999, 0xaaaaaeea66666aaa,
        0x5555599955555999, 0x66666aaa66666aaa, 0x66666aaa66666aaa,
    },
    {
        0xaaaa5555aaaa5555, 0xaaaa56aaaaaa5555, 0x556a5555aaaa5555, 0xaaaa5aaaaaaa5555, 0x6aaa555555aa5555,
        0xaaaa5555aaaa5555, 0x55aa55556aaa5555, 0xaaaa56aa55565555, 0xaa556a55aaaaaa56, 0x6a555655aaaaaa5a,
        0xaa5aaa56aa55aa55, 0xaaaaaa6aaa6aaa6a, 0xaa6aaa6aaa6aaaaa, 0x6a55aa56aa56aa5a, 0xaa5aaa6a55555a55,
        0xaa5aaaaa56556a55, 0xaaaaaa9aa5aa5a95, 0xa56a5695a55a5595, 0xa5aa5a96a5aa5a96, 0xa56a5a96a5aa6a96,
        0x655a5695a56a5a95, 0xa5aa6a9aa6aaaaaa, 0xa5aaaaaa555a5695, 0xa5aa6aaa555a5696, 0xaaaaaa96a6a6a595,
        0xa5a5a55565656555, 0xa5a5a595a5a5a595, 0xa5a5a595a5a5a595, 0x65656555a5a5a595, 0xa6a6a69aaaaaaaaa,
        0xaaaaaaaa6565a595, 0xaaaabaaaa5a5a696, 0xa69a5a6965955655, 0x65955659aaaa6aa9, 0xa69a5a69a5965a59,
        0xaa9a6aaaa69a6aa9, 0xaa9a6aaaaa9a6aaa, 0xa69a6aa9a69a6aaa, 0x65965a5965965a69, 0xa69a6aaaaaaaabae,
        0xaaaaaaaa69a65965, 0xaabaaaaa69a65965, 0xaaaa69aa69a65965, 0x69a659a659655565, 0xaabaaaaaaaaa69aa,
        0x5966596659655965, 0x59a659a659a659a6, 0x59a659a659a659a6, 0xaaaaaa6aaaabaaaa, 0x669aa659a6aaa669,
        0xaaabaaaa65966559, 0x55966559669aa669, 0x659a6659a6aaaa6a, 0x659a6659aaabaaaa, 0x55966659a6aaaaaa,
        0xa6abaaaa669aa66a, 0xaaaa6aa99aa66a99, 0x56655995abaaaeaa, 0x9a66699996665999, 0x9a666a999a666999,
        0x966669999a666a99, 0x5665599996666999, 0x9aaaaeaa56555995, 0x566669999aa66aaa, 0xaaaaa666bbaaaaaa,
        0xbaaaaaaa66666655, 0xbbaaaaaaaa666666, 0xbbaaaaaaaaa66666, 0xaaaaaaaaa6666666, 0xaaaa666666666655,
        0x66666655aaaaaaaa, 0xaaaaaa6666666666, 0x9999999999999999, 0xaaaaaaaaaaaaaa99, 0xaaaaaaaaaaaaaaaa,
        0xaaaaaaaaaaaaaaaa, 0xaaaaaaaaaaaaaaaa, 0x99999999999aaaaa, 0xaaaaeeee99999999, 0x99aaaaaaaaaaaaaa,
        0x66665999aaaa9999, 0xaaaa9999abbbaaaa, 0xaaaaaaaa66665599, 0xaaabaaaa66669999, 0xaaabaaaa666a9999,
        0xaaaa9aaa66669999, 0x66aa999a66665599, 0x66665999aaabaaaa, 0xa999aa6665999956, 0xbaaaaeaaa9aaaa6a,
        0x6999996665599956, 0xa99aaa66a999aa66, 0xa9aaaaaaa9aaaa6a, 0xaaaaaaaaaaaaaaaa, 0xaaaaaaaaaaaaaeaa,
        0xa9aaaaaaa9aaaaaa, 0x59996655999a6659, 0xaaaeaaaa55995655, 0x9aaa6a99aaaaaa9a, 0x55995655999a6659,
        0x99aa6a99aaaaaaaa, 0xaaaeaaaa59996659, 0x5599665599aa6a99, 0x599a66999aaaaaaa, 0xa9966599baaaa9aa,
        0x69966599baaaaaaa, 0x69966599baaaaaaa, 0x65956559aaa6a9aa, 0xbaaaaaaaa9a6699a, 0xa9a6699a69966599,
        0x65956599baaaaaaa, 0xaaa6a9aa69a6699a, 0x6599665965595655, 0x69aa6a9a699a669a, 0xaaaaabaaa9aaaaaa,
        0x65596659aaaeabae, 0x6599669965996659, 0x659a669965996699, 0x6599669a659a669a, 0x6599669965996699,
        0x9a69aa69aa69aa69, 0x99659a659a699a69, 0xaeaaaeba59659965, 0xaa69aaa9aaaaaaaa, 0x596599659a699a69,
        0xaaa9aaaaaaaaaeba, 0x596599659a699a69, 0x9a69aa69aaaaaaaa,
    },
    {
        0xaaaa69a6a69a5965, 0x65955555aaaaaaa6, 0xbaeaaaaa65955555, 0xaaaaaaaaaaaaaaaa, 0x65965965a69a69a6,
        0xa69a69a6aaaaaaaa, 0xa69aaaaa65965965, 0xa69a69a665965965, 0x9aaaaa699a69a659, 0x55596559aaaabaaa,
        0x5659665956596659, 0x5659665956596659, 0x9aaabaaa55596559, 0x9669a6699a6aaaaa, 0x9a6aaaaa55596659,
        0x9a6abaae5659a669, 0x99565559aa9aa669, 0xaaaaaa6aa99a6659, 0x9996665999565559, 0xa99aa66a999a6669,
        0xaa9aaaaaaa9aaa6a, 0xaa9aaaaaaa9aaaaa, 0x999aa66aa99aaa6a, 0x955666599996666a, 0xaaaaaa6a66655559,
        0x66655559aa666669, 0x66665559aaaa666a, 0x66655559aaaa666a, 0xaaaaaaaeaa66666a, 0x6666666a66666559,
        0x55555559aaaaaaae, 0x6666666a66655559, 0xaaaaaaaaaaaaaaaa, 0xaaaaaaaaaaaaaaaa, 0xaaaaaaaaaaaaaaaa,
        0x99999999999aaaaa, 0x5555555999999999, 0x99999999aaaaaaaa, 0x9aaaaaaa55559999, 0xaaaaaaaa99999999,
        0xbaaaaaa6a9999996, 0xaaaaaaa669999996, 0xa9999aa665599995, 0x65559995aaaaaaaa, 0xa99aaaa6699999a6,
        0x65555995aaaaaaaa, 0x6559999665559995, 0x659999a6659999a6, 0xaaaaaaaaaaaaaaaa, 0xaa6aa9aaaaaaa9aa,
        0x9a666999aa66a99a, 0x9956655999666599, 0xaa6aa9aaaaaaaaaa, 0x5956655999666999, 0x9966699aaa6aaaaa,
        0xaa66a9aa59556559, 0xaaaaaaaa59966599, 0xaaaaaaaa59966599, 0x9aa6a9aa59966599, 0x99a6699a55956559,
        0x55956599aaaaaaaa, 0x9aa6aaaa99a6699a, 0x5996659955956559, 0x99a6a9aa59a6699a, 0xa669966996659665,
        0xa6a9a6a9a6a9a669, 0xa6aaa6aaa6aaa6a9, 0xa6aaa6aaa6aaa6aa, 0xa6a9a6aaa6aaa6aa, 0xa669a669a6a9a6a9,
        0x9565966596699669, 0xa6aaaaba55659565, 0x9a69a659aaa9a69a, 0xaeaaaaaa99659655, 0x9a659659aa69a69a,
        0xaa69a69a59555555, 0xaaaaaaaa59659659, 0x595555559a69a659, 0x596595559a69a69a, 0x596555559a69a69a,
        0xaaaaaaaa9a69a69a, 0xaaaaaaaa9a659659, 0x9a69a69a59659659, 0x59659659aaaaaaaa, 0xaaaaaaaa9a69a69a,
        0x5965965955659659, 0x9aaaaaaa9a69a69a, 0x59659659aaaaaaaa, 0x5a59659659555556, 0x9a5965a69a596596,
        0xaa9a69a69a5a69a6, 0xaa9a69aaaa9a69a6, 0xaa9a69aaaa9a69aa, 0xaa9a69aaaa9a69aa, 0x9a9a69a69a9a69a6,
        0x9a5965a69a5969a6, 0xaaaaaaaa56595555, 0xa69a9a69aaaa9a6a, 0x96595965969a5969, 0xaaaa9aaa55595555,
        0x965a5965a69a9a69, 0xa6aa9aaa55595555, 0x56595565969a5a69, 0x969a5a69a6aa9aaa, 0xa6aa9a6a55595565,
        0xaaaaaaaa965a5969, 0x55595565969a5a69, 0x55595965a69a9a6a, 0x55595965a69a9a6a, 0x55595965a69a9a6a,
        0x55595565969a9a6a, 0xa6aaaaaa969a5a69, 0xaa9a9a9a5a5a5959, 0x9a5a5a5959595555, 0x59595955aaaa9a9a,
        0xaaaa9a9a9a5a5a59, 0x5a5a595959595555, 0xaaaaaa9a9a9a9a5a, 0x5a5a5a5959595955, 0xaaaa9a9a9a9a9a5a,
        0x5959595955555555, 0x9a5a5a5a5a5a5959, 0xaa9a9a9a9a9a9a9a, 0x55555555aaaaaaaa, 0x5959595959595959,
        0x5a5a595959595959, 0x5a5a5a5a5a5a5a5a, 0x5a5a5a5a5a5a5a5a,
    },
};

static uint16_t estimates[TABLE_COUNT][INTERVALS]; // in 8192ths

// With integers alone, as the guest's MXCSR may be in force.
static void fill_tables(void)
{
    const uint64_t one = 2ULL * INTERVALS;
    for (uint32_t table = 0; table < TABLE_COUNT; table++) {
        uint64_t value = one;
        for (uint64_t index = 0; index < INTERVALS; index++) {
            uint64_t middle = (one + 2 * index + 1) << (table == ROOT_FROM_2);
            while (value * (table == RECIPROCAL ? one : value) * middle > one * one * one)
                value--;
            estimates[table][index] = value + (corrections[table][index / 32] >> index % 32 * 2 & 3) - 1;
        }
    }
}

// The tables' values are from 0.5 to 1.
static uint32_t look_up(enum table table, uint32_t number, uint32_t exponent)
{
    return exponent << FRACTION_BITS | estimates[table][(number >> IGNORED_BITS) % INTERVALS] % INTERVALS
                                           << IGNORED_BITS;
}

// Denormal numbers count as zero, both going in and coming out.
static uint32_t estimate(uint32_t number, bool root)
{
    uint32_t sign = number & SIGN;
    uint32_t exponent = number >> FRACTION_BITS & MAX_EXPONENT;
    if ((number & ~SIGN) > INFINITE)
        return number | QUIET;
    if (!exponent)
        return sign | INFINITE;
    if (!root)
        return sign | (exponent < 2 * BIAS - 1 ? look_up(RECIPROCAL, number, 2 * BIAS - 1 - exponent) : 0);
    if (sign)
        return SIGN | INFINITE | QUIET;
    if (exponent == MAX_EXPONENT)
        return 0;
    return look_up(exponent % 2 ? ROOT_FROM_1 : ROOT_FROM_2, number, (3 * BIAS - 1 - exponent) / 2);
}

void x86_estimate(struct executor *executor, const struct instruction *common)
{
    enum {
        OPCODE_RSQRT = 0x52
    };
    static pthread_once_t filled = PTHREAD_ONCE_INIT;
    pthread_once(&filled, fill_tables);
    const struct x86_instruction *instruction = x86_instruction(common);
    uint16_t name = instruction->mnemonic;
    bool scalar = name == ZYDIS_MNEMONIC_RCPSS || name == ZYDIS_MNEMONIC_VRCPSS ||
                  name == ZYDIS_MNEMONIC_RSQRTSS || name == ZYDIS_MNEMONIC_VRSQRTSS;
    union vector source = x86_source(executor, instruction);
    union vector result = *x86_first_source(instruction);
    for (size_t index = 0; index < (scalar ? 1 : instruction->vector_size / sizeof(uint32_t)); index++)
        result.dwords[index] = estimate(source.dwords[index], instruction->opcode >> 8 == OPCODE_RSQRT);
    x86_set_result(instruction, &result);
}
