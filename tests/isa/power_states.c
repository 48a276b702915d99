#include "tests/isa/power_states.h"

#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

#define ONE_OF(array) (array)[lrand48() % COUNT_OF(array)]

enum flavour {
    INTEGERS,
    DOUBLES,
    SINGLES_AS_DOUBLES,
    SINGLES,
    HALVES,
    BFLOATS,
    QUADS,
    DECIMALS,
    FLAVOUR_COUNT,
};

enum {
    POOL_SIZE = 4096
};

static uint64_t random_word(void)
{
    return (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
}

uint64_t with_field(uint64_t encoding, uint32_t first, uint32_t last, uint32_t value)
{
    return encoding ^ (field(encoding, first, last) ^ field(value, 31 - (last - first), 31)) << (31 - last);
}

// ---- Encodings

// The target field is given to one of the others.
static uint64_t with_shared_register(const struct opcode *opcode, uint64_t encoding)
{
    uint32_t first = 11 + 5 * (lrand48() % 3);
    uint64_t shared = with_field(encoding, first, first + 4, field_rt(encoding));
    return (shared & opcode->mask) == opcode->match ? shared : encoding;
}

static bool overlaps_accumulator(const struct opcode *opcode, uint64_t encoding)
{
    struct operand list[MAX_OPERANDS];
    power_read_operands(opcode, encoding, list);
    return list[1].value / 4 == list[0].value || list[2].value / 4 == list[0].value;
}

// By the ISA, and also by what the sweep can set up: a base register that is not the index or the data.
static bool is_usable(const struct opcode *opcode, uint64_t word)
{
    const struct opcode_table *table;
    if (power_opcode(word, &table) != opcode)
        return false;
    if (strstr(opcode->name, "ger"))
        return !overlaps_accumulator(opcode, word);
    if (power_is_named(opcode, "m?ocrf"))
        return __builtin_popcount(field(word, 12, 19)) == 1;
    if (power_is_named(opcode, "vextractu? vextractd vinsert? xxextractuw xxinsertw vins[wd]"))
        return field_ra(word) <= 8;
    if (power_is_named(opcode, "xsrqp*"))
        return field(word, 15, 15) || field(word, 21, 22) % 3 == 0;
    if (power_is_named(opcode, "cmpi cmpli"))
        return !field(word, 9, 9);
    if (power_is_named(opcode, "isel lxvpx stxvpx") && field(word, 31, 31))
        return false;
    if (power_is_named(opcode, "addex"))
        return !field(word, 21, 22);
    if (power_is_named(opcode, "vgnb"))
        return field(word, 13, 15) >= 2;
    if (opcode->instruction_class != CLASS_MEMORY)
        return true;
    bool indexed = field(word, 0, 5) == 31;
    if (indexed && field_ra(word) == field_rb(word))
        return false;
    if (power_is_named(opcode, "lq* plq l*u l*ux") &&
        (field_ra(word) / 2 == field_rt(word) / 2 || (indexed && field_rb(word) / 2 == field_rt(word) / 2)))
        return false;
    if (power_is_named(opcode, "lmw"))
        return field_ra(word) && field_ra(word) < field_rt(word);
    if (power_is_named(opcode, "lsw?"))
        return field_rt(word) < 8 && field_ra(word) > 16 && field_rb(word) > 16;
    return field_ra(word) || strstr(opcode->operands, "[rb]") || field(word >> 32, 11, 11);
}

uint64_t random_encoding(const struct opcode *opcode)
{
    for (;;) {
        uint64_t encoding = opcode->match | (random_word() & ~opcode->mask);
        if (!(opcode->match >> 32))
            encoding = (uint32_t)encoding;
        if (lrand48() % 3 == 0)
            encoding = with_shared_register(opcode, encoding);
        bool relative = strstr(opcode->operands, "d34") && field(encoding >> 32, 11, 11);
        if (relative || (strstr(opcode->operands, "ra0") && lrand48() % 4 == 0))
            encoding = with_field(encoding, 11, 15, 0);
        if (is_usable(opcode, encoding))
            return encoding;
    }
}

// ---- Operands

static uint64_t awkward_integer(void)
{
    static const uint64_t patterns[] = {
        0, 0, 0x8000800080008000, 0x7f7f7f7f7f7f7f7f, 0x8000000080000000, 0x0101010101010101};
    uint64_t power = UINT64_C(1) << (lrand48() % 2 ? lrand48() % 64 : 8 * (lrand48() % 8) + 7);
    uint64_t choices[] = {random_word(),
                          random_word(),
                          random_word() >> lrand48() % 64,
                          lrand48() % 33,
                          ONE_OF(patterns),
                          power - lrand48() % 2,
                          power + (power >> 24) + lrand48() % 2, // halfway between two floats, or nearly
                          power + (power >> 53)};
    return lrand48() % 4 ? ONE_OF(choices) : -ONE_OF(choices);
}

// Fractions with few bits set or clear make sums and products that are exact, or halfway, or next to it.
static quadword awkward_fraction(int32_t bits)
{
    quadword any = (quadword)random_word() << 64 | random_word();
    quadword few = 0;
    for (int64_t count = lrand48() % 4; count; count--)
        few |= (quadword)1 << (lrand48() % 2 ? lrand48() % bits : bits / 2 + lrand48() % 3 - 1);
    quadword choices[] = {
        any, any, few, few, few, ~few, 0, any << (bits - 1 - lrand48() % 5), any << lrand48() % bits};
    return ONE_OF(choices) & (((quadword)1 << bits) - 1);
}

static quadword awkward_float(int32_t precision, int32_t exponent_bits)
{
    static const int32_t limits[] = {15,   16,   -14,  -15,  -24,  -25,   23,    30,   31,
                                     32,   52,   62,   63,   64,   126,   127,   128,  -126,
                                     -127, -149, -150, 1023, 1024, -1022, -1023, -1074};
    int32_t bias = (1 << (exponent_bits - 1)) - 1;
    int32_t near = (int32_t)(lrand48() % 5) - 2;
    int32_t sign = lrand48() % 2 ? 1 : -1;
    int32_t exponents[] = {near,
                           near,
                           near,
                           near,
                           near,
                           near + sign * precision,
                           sign * (int32_t)(lrand48() % (4L * precision)),
                           near + sign * bias / 2,
                           near + sign * bias,
                           -bias,
                           bias + 1,
                           ONE_OF(limits),
                           ONE_OF(limits)};
    int32_t biased = ONE_OF(exponents) + bias;
    biased = biased < 0 ? 0 : biased > 2 * bias + 1 ? 2 * bias + 1 : biased;
    bool at_end = biased == 0 || biased == 2 * bias + 1;
    return ((quadword)(lrand48() % 2) << exponent_bits | biased) << (precision - 1) |
           (at_end && lrand48() % 2 ? 0 : awkward_fraction(precision - 1));
}

static uint64_t single_as_double(void)
{
    uint32_t word = awkward_float(24, 8);
    float single;
    memcpy(&single, &word, sizeof(single));
    double number = single;
    uint64_t bits;
    memcpy(&bits, &number, sizeof(bits));
    const uint64_t quiet_bit = UINT64_C(1) << 51;
    return number != number && !(word >> 22 & 1) ? bits & ~quiet_bit : bits;
}

static quadword awkward_vector(enum flavour flavour)
{
    quadword vector = 0;
    switch (flavour) {
    case DOUBLES:
        return awkward_float(53, 11) << 64 | awkward_float(53, 11);
    case SINGLES_AS_DOUBLES:
        return (quadword)single_as_double() << 64 | single_as_double();
    case SINGLES:
        for (int32_t count = 0; count < 4; count++)
            vector = vector << 32 | awkward_float(24, 8);
        return vector;
    case HALVES:
    case BFLOATS:
        for (int32_t count = 0; count < 8; count++)
            vector = vector << 16 | (flavour == HALVES ? awkward_float(11, 5) : awkward_float(8, 8));
        return vector;
    case QUADS:
        return awkward_float(113, 15);
    case DECIMALS:
        for (int64_t count = lrand48() % 32; count; count--)
            vector = vector << 4 | lrand48() % 10;
        return vector << 4 | (12 + lrand48() % 2);
    default:
        return (quadword)awkward_integer() << 64 | awkward_integer();
    }
}

static enum flavour flavour_for(const struct opcode *opcode)
{
    static const struct {
        const char *names;
        enum flavour flavour;
    } wanted[] = {
        {"x?cv[su][xdq]* fcfid* bcdcfsq.", INTEGERS},
        {"bcd*", DECIMALS},
        {"*bf16ger*", BFLOATS},
        {"*f16ger* x?cvhp*", HALVES},
        {"x?cvdp* frsp xsrsp *f64ger* *stfs* *stxssp*", DOUBLES},
        {"*qp*", QUADS},
        {"xscvsp* xv*sp* *f32ger* v*fp vrfi? vct?xs *lfs* *lxssp*", SINGLES},
        {"f*s xs*sp", SINGLES_AS_DOUBLES},
        {"f* x*dp*", DOUBLES},
    };
    static const struct opcode *last;
    static enum flavour flavour;
    if (opcode != last) {
        flavour = INTEGERS;
        for (int32_t index = COUNT_OF(wanted) - 1; index >= 0; index--)
            if (power_is_named(opcode, wanted[index].names))
                flavour = wanted[index].flavour;
        last = opcode;
    }
    return lrand48() % 8 ? flavour : lrand48() % FLAVOUR_COUNT;
}

void random_state(const struct opcode *opcode, struct power_state *state)
{
    // Making operands costs more than running instructions, so they are drawn from pools that slowly change.
    static quadword pools[FLAVOUR_COUNT][POOL_SIZE];
    static bool filled;
    for (uint32_t index = 0; !filled && index < FLAVOUR_COUNT * POOL_SIZE; index++)
        pools[index / POOL_SIZE][index % POOL_SIZE] = awkward_vector(index / POOL_SIZE);
    filled = true;
    enum flavour flavour = flavour_for(opcode);
    uint32_t at = lrand48() % POOL_SIZE;
    uint32_t stride = lrand48() % 16 ? lrand48() % POOL_SIZE : 0; // now and then all are equal
    pools[flavour][lrand48() % POOL_SIZE] = awkward_vector(flavour);
    for (uint32_t index = 0; index < 64; index++, at = (at + stride) % POOL_SIZE) {
        state->vsr[index][0] = pools[flavour][at] >> 64;
        state->vsr[index][1] = pools[flavour][at];
        state->gpr[index % 32] = pools[INTEGERS][at];
        memcpy(state->memory + index % 8 * sizeof(quadword), &pools[flavour][at], sizeof(quadword));
    }
    const uint64_t status_and_rounding = 0x79ffff707;
    state->cr = (uint32_t)mrand48();
    state->xer = (mrand48() & 0xe00c0000) | lrand48() % 32;
    state->fpscr = random_word() & status_and_rounding & (lrand48() % 2 ? 3 : UINT64_MAX);
    state->fpscr &= lrand48() % 2 ? ~UINT64_C(3) : UINT64_MAX;
    state->vscr = mrand48() & 0x10001;
    state->window = 0;
}

static const struct {
    enum guest_register guest_register;
    size_t offset;
} special_registers[] = {{REGISTER_CR, offsetof(struct power_state, cr)},
                         {REGISTER_XER, offsetof(struct power_state, xer)},
                         {REGISTER_FPSCR, offsetof(struct power_state, fpscr)},
                         {REGISTER_VSCR, offsetof(struct power_state, vscr)}};

void load_state(struct executor *executor, const struct power_state *state)
{
    executor_set(executor, REGISTER_PC, state->pc);
    for (uint32_t index = 0; index < 64; index++)
        executor_set_vsr(executor, index, state->vsr[index]);
    for (uint32_t index = 0; index < 32; index++)
        executor_set(executor, index, state->gpr[index]);
    for (int32_t index = 0; index < COUNT_OF(special_registers); index++)
        executor_set(executor, special_registers[index].guest_register,
                     ((const uint64_t *)state)[special_registers[index].offset / sizeof(uint64_t)]);
    if (state->window)
        memory_write(executor_memory(executor), state->window, state->memory, WINDOW_SIZE);
}

void save_state(struct executor *executor, struct power_state *state)
{
    for (uint32_t index = 0; index < 64; index++)
        executor_get_vsr(executor, index, state->vsr[index]);
    for (uint32_t index = 0; index < 32; index++)
        state->gpr[index] = executor_get(executor, index);
    for (int32_t index = 0; index < COUNT_OF(special_registers); index++)
        ((uint64_t *)state)[special_registers[index].offset / sizeof(uint64_t)] =
            executor_get(executor, special_registers[index].guest_register);
    if (state->window)
        memory_read(executor_memory(executor), state->window, state->memory, WINDOW_SIZE);
}
