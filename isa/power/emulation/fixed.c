// Fixed-point instructions: those of ISA 3.1, the extended divisions, whose overflow Unicorn 2.1 misses, and
// priorities.
#include "isa/power/emulation/emulation.h"

enum {
    REVERSED = FIRST_OWN_FORM,
    NEGATIVE = FIRST_OWN_FORM << 1,
};

static uint64_t extracted(uint64_t value, uint64_t mask)
{
    uint64_t result = 0;
    for (uint64_t bit = 1; mask; mask &= mask - 1, bit <<= 1)
        result |= value & mask & -mask ? bit : 0;
    return result;
}

static uint64_t deposited(uint64_t value, uint64_t mask)
{
    uint64_t result = 0;
    for (; mask; mask &= mask - 1, value >>= 1)
        result |= value & 1 ? mask & -mask : 0;
    return result;
}

uint64_t power_under_mask(enum masked_operation operation, uint64_t value, uint64_t mask)
{
    if (operation == MASKED_DEPOSIT)
        return deposited(value, mask);
    uint64_t selected = extracted(value, mask);
    uint64_t count = __builtin_popcountll(mask);
    switch (operation) {
    case MASKED_CENTRIFUGE:
        return (uint64_t)((quadword)extracted(value, ~mask) << count) | selected;
    case MASKED_LEADING_ZEROS:
        return selected ? count - (64 - __builtin_clzll(selected)) : count;
    case MASKED_TRAILING_ZEROS:
        return selected ? (uint64_t)__builtin_ctzll(selected) : count;
    default:
        return selected;
    }
}

EMULATOR(under_mask)
{
    cpu->gpr[operands->target] =
        power_under_mask(operands->form, source_gpr(cpu, operands, 0), source_gpr(cpu, operands, 1));
}

EMULATOR(add_immediate)
{
    cpu->gpr[operands->target] = gpr_or_zero(cpu, operands->sources[0]) + operands->displacement;
}

EMULATOR(reverse_bytes)
{
    const uint64_t low_bytes = 0x00ff00ff00ff00ff;
    uint64_t value = source_gpr(cpu, operands, 0);
    uint64_t reversed = __builtin_bswap64(value);
    if (element_size(operands) == 2)
        reversed = (value & low_bytes) << 8 | (value >> 8 & low_bytes);
    cpu->gpr[operands->target] = element_size(operands) == 4 ? reversed << 32 | reversed >> 32 : reversed;
}

EMULATOR(set_from_condition)
{
    bool bit = cpu->crf[operands->sources[0]] & CR_LT >> field_ra(operands->word) % 4;
    uint64_t value = bit != !!(operands->form & REVERSED);
    cpu->gpr[operands->target] = operands->form & NEGATIVE ? -value : value;
}

// On overflow the quotient is undefined, and is 0 here.
EMULATOR(divide_extended)
{
    uint32_t width = 8 * element_size(operands);
    bool is_signed = operands->form & FORM_SIGNED;
    uint64_t dividend = source_gpr(cpu, operands, 0) << (64 - width);
    uint64_t divisor = source_gpr(cpu, operands, 1) << (64 - width);
    bool negative = is_signed && (int64_t)(dividend ^ divisor) < 0;
    if (executor->recording)
        current_record(executor)->decoded.quotient_bits =
            power_quotient_bits(operands->word, source_gpr(cpu, operands, 0), source_gpr(cpu, operands, 1));
    if (is_signed) {
        dividend = (int64_t)dividend < 0 ? -dividend : dividend;
        divisor = (int64_t)divisor < 0 ? -divisor : divisor;
    }
    quadword size = divisor ? ((quadword)dividend << width) / divisor : 0;
    bool overflow = !divisor || size > (UINT64_MAX >> (64 - width + is_signed)) + negative;
    int64_t quotient = overflow ? 0 : (int64_t)(negative ? -size : size);
    cpu->gpr[operands->target] = quotient;
    if (field(operands->word, 21, 21)) {
        cpu->ov = cpu->ov32 = overflow;
        cpu->so |= overflow;
    }
    if (field(operands->word, 31, 31))
        cpu->crf[0] = (quotient < 0 ? CR_LT : quotient > 0 ? CR_GT : CR_EQ) | cpu->so;
}

// ---- The program priority register, which only holds its value here

static void set_priority(CPUPPCState *cpu, uint64_t priority)
{
    enum {
        VERY_LOW = 1,
        MEDIUM = 4,
    };
    if (priority >= VERY_LOW && priority <= MEDIUM)
        cpu->spr[USER_SPR_PPR] = priority << PRIORITY_SHIFT;
}

static uint32_t priority_view(const struct power_operands *operands)
{
    return field_spr(operands->word) == USER_SPR_PPR32 ? 32 : 0;
}

EMULATOR(read_priority)
{
    cpu->gpr[operands->target] = cpu->spr[USER_SPR_PPR] >> priority_view(operands);
}

EMULATOR(write_priority)
{
    set_priority(cpu, source_gpr(cpu, operands, 0) >> (PRIORITY_SHIFT - priority_view(operands)) & 7);
}

EMULATOR(hint_priority)
{
    static const uint8_t priorities[32] = {[31] = 1, [1] = 2, [6] = 3, [2] = 4};
    set_priority(cpu, priorities[field_rt(operands->word)]);
}

const struct emulation fixed_emulations[] = {
    {"mfspr mftb", read_priority, 0},
    {"mtspr", write_priority, 0},
    {"or", hint_priority, 0},
    {"paddi", add_immediate, 0},
    {"setbc", set_from_condition, 0},
    {"setbcr", set_from_condition, REVERSED},
    {"setnbc", set_from_condition, NEGATIVE},
    {"setnbcr", set_from_condition, NEGATIVE | REVERSED},
    {"brh", reverse_bytes, 2},
    {"brw", reverse_bytes, 4},
    {"brd", reverse_bytes, 8},
    {"pdepd", under_mask, MASKED_DEPOSIT},
    {"pextd", under_mask, MASKED_EXTRACT},
    {"cfuged", under_mask, MASKED_CENTRIFUGE},
    {"cntlzdm", under_mask, MASKED_LEADING_ZEROS},
    {"cnttzdm", under_mask, MASKED_TRAILING_ZEROS},
    {"divde", divide_extended, 8 | FORM_SIGNED},
    {"divdeu", divide_extended, 8},
    {"divwe", divide_extended, 4 | FORM_SIGNED},
    {"divweu", divide_extended, 4},
    {0},
};
