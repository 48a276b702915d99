// The vector instructions of ISA 3.1 that move elements and masks about.
#include "isa/power/emulation/emulation.h"

enum {
    FROM_RIGHT = FIRST_OWN_FORM,
    FROM_VECTOR = FIRST_OWN_FORM << 1,
    FROM_IMMEDIATE = FIRST_OWN_FORM << 2,
};

// A bit for each lane, from its sign.
static uint32_t signs_of(quadword vector, uint32_t size)
{
    uint32_t signs = 0;
    FOR_EACH_LANE(lane, size)
    signs |= (uint32_t)lane_is_negative(vector, size, lane) << lane;
    return signs;
}

static quadword expanded(uint64_t signs, uint32_t size)
{
    quadword mask = 0;
    FOR_EACH_LANE(lane, size)
    mask |= in_lane(-(quadword)(signs >> lane & 1), size, lane);
    return mask;
}

static quadword sign_mask(quadword vector, uint32_t size)
{
    return expanded(signs_of(vector, size), size);
}

EMULATOR(expand_signs)
{
    set_vsr(cpu, operands->target, sign_mask(source_vsr(cpu, operands, 0), element_size(operands)));
}

EMULATOR(extract_signs)
{
    cpu->gpr[operands->target] = signs_of(source_vsr(cpu, operands, 0), element_size(operands));
}

EMULATOR(move_to_mask)
{
    uint64_t signs =
        operands->form & FROM_IMMEDIATE ? (uint64_t)operands->immediates[0] : source_gpr(cpu, operands, 0);
    set_vsr(cpu, operands->target, expanded(signs, element_size(operands)));
}

// The count is of bytes, and goes where lxvl wants a length.
EMULATOR(count_signs)
{
    uint32_t size = element_size(operands);
    uint64_t bytes = (uint64_t)size * __builtin_popcount(signs_of(source_vsr(cpu, operands, 0), size));
    cpu->gpr[operands->target] = (operands->immediates[0] ? bytes : sizeof(quadword) - bytes) << 56;
}

EMULATOR(blend)
{
    quadword mask = sign_mask(source_vsr(cpu, operands, 2), element_size(operands));
    set_vsr(cpu, operands->target,
            (source_vsr(cpu, operands, 0) & ~mask) | (source_vsr(cpu, operands, 1) & mask));
}

// Byte `index`, from the left, of the first two sources side by side.
static uint8_t byte_of_pair(const CPUPPCState *cpu, const struct power_operands *operands, uint32_t index)
{
    return cpu->vsr[operands->sources[index / 16]].u8[15 - index % 16];
}

EMULATOR(permute_section)
{
    quadword result = 0;
    FOR_EACH_LANE(lane, 1)
    {
        uint32_t index = cpu->vsr[operands->sources[2]].u8[lane];
        if (index / 32 == operands->immediates[0])
            result |= in_lane(byte_of_pair(cpu, operands, index % 32), 1, lane);
    }
    set_vsr(cpu, operands->target, result);
}

// An element that is not wholly inside the vectors is undefined. Here it is read as 0, and is not written.
EMULATOR(take_element)
{
    uint32_t size = element_size(operands);
    uint32_t index = source_gpr(cpu, operands, 2) % 32;
    uint32_t first = operands->form & FROM_RIGHT ? 32 - size - index : index;
    uint64_t value = 0;
    for (uint32_t offset = 0; offset < size && index + size <= 32; offset++)
        value = value << 8 | byte_of_pair(cpu, operands, first + offset);
    set_scalar(cpu, operands, value);
}

EMULATOR(put_element)
{
    uint32_t size = element_size(operands);
    bool fixed = operands->form & FROM_IMMEDIATE;
    uint32_t index = (fixed ? (uint64_t)operands->immediates[0] : source_gpr(cpu, operands, 0)) % 16;
    uint64_t value =
        operands->form & FROM_VECTOR ? source_scalar(cpu, operands, 1) : source_gpr(cpu, operands, !fixed);
    if (index + size > 16)
        return;
    uint32_t shift = 8 * (operands->form & FROM_RIGHT ? index : 16 - size - index);
    quadword mask = element_mask(size) << shift;
    set_vsr(cpu, operands->target,
            (get_vsr(cpu, operands->target) & ~mask) | ((quadword)value << shift & mask));
}

// A mask of `count` bytes at one end.
static quadword end_bytes(const struct power_operands *operands, uint64_t count)
{
    quadword mask = count >= sizeof(quadword) ? ~(quadword)0 : ((quadword)1 << 8 * count) - 1;
    return operands->form & FROM_RIGHT ? mask : bytes_reversed(mask);
}

EMULATOR(keep_bytes)
{
    set_vsr(cpu, operands->target,
            source_vsr(cpu, operands, 0) & end_bytes(operands, source_gpr(cpu, operands, 1)));
}

EMULATOR(isolate_string)
{
    uint32_t size = element_size(operands);
    quadword string = source_vsr(cpu, operands, 0);
    quadword from_start = operands->form & FROM_RIGHT ? string : bytes_reversed(string);
    uint32_t length = 0;
    while (length < sizeof(quadword) && lane_of(from_start, size, length / size))
        length += size;
    set_vsr(cpu, operands->target, string & end_bytes(operands, length));
    if (operands->sets_cr6)
        cpu->crf[6] = length < sizeof(quadword) ? CR_EQ : 0;
}

EMULATOR(shift_pair)
{
    quadword high = source_vsr(cpu, operands, 0);
    quadword low = source_vsr(cpu, operands, 1);
    uint32_t count = operands->immediates[0];
    set_vsr(cpu, operands->target,
            operands->form & FROM_RIGHT ? low >> count | high << 1 << (127 - count)
                                        : high << count | low >> 1 >> (127 - count));
}

// A step below 2 is undefined, and leaves the target alone here.
EMULATOR(gather_bits)
{
    quadword value = source_vsr(cpu, operands, 0);
    uint32_t step = operands->immediates[0];
    uint64_t result = 0;
    if (step < 2)
        return;
    for (uint32_t bit = 0; bit * step < 128; bit++)
        result |= (uint64_t)(value << bit * step >> 127) << (63 - bit);
    cpu->gpr[operands->target] = result;
}

EMULATOR(generate_permute_control)
{
    enum {
        COMPRESSES = 1,
        LITTLE_ENDIAN_ORDER = 2,
    };
    bool little = operands->immediates[0] & LITTLE_ENDIAN_ORDER;
    quadword mask = sign_mask(source_vsr(cpu, operands, 0), element_size(operands));
    quadword result = 0;
    uint32_t taken = 0;
    FOR_EACH_LANE(index, 1)
    {
        bool selected = lane_of(mask, 1, little ? index : 15 - index);
        if (!(operands->immediates[0] & COMPRESSES))
            result |= in_lane(selected ? taken : 16 + index, 1, index);
        else if (selected)
            result |= in_lane(index, 1, taken);
        taken += selected;
    }
    set_vsr(cpu, operands->target, little ? result : bytes_reversed(result));
}

EMULATOR(splat_immediate_word)
{
    set_vsr(cpu, operands->target, splat_word(operands->immediates[0]));
}

EMULATOR(splat_immediate_double)
{
    uint64_t bits = power_single_to_double(operands->immediates[0]);
    set_vsr(cpu, operands->target, join(bits, bits));
}

EMULATOR(splat_immediate_halves)
{
    quadword mask = join(UINT32_MAX, UINT32_MAX) << (operands->immediates[0] ? 0 : 32);
    set_vsr(cpu, operands->target,
            (get_vsr(cpu, operands->target) & ~mask) | (splat_word(operands->immediates[1]) & mask));
}

// clang-format off
#define EVERY_SIZE(before, after, function, form)                                                            \
    {before "b" after, function, 1 | (form)},                                                                \
    {before "h" after, function, 2 | (form)},                                                                \
    {before "w" after, function, 4 | (form)},                                                                \
    {before "d" after, function, 8 | (form)},                                                                \
    {before "q" after, function, 16 | (form)}
// clang-format on

const struct emulation permute_emulations[] = {
    {"xxspltiw", splat_immediate_word, 0},
    {"xxspltidp", splat_immediate_double, 0},
    {"xxsplti32dx", splat_immediate_halves, 0},
    {"xxpermx", permute_section, 0},
    EVERY_SIZE("xxblendv", "", blend, 0),
    EVERY_SIZE("vexpand", "m", expand_signs, 0),
    EVERY_SIZE("vextract", "m", extract_signs, 0),
    EVERY_SIZE("mtvsr", "m", move_to_mask, 0),
    {"mtvsrbmi", move_to_mask, 1 | FROM_IMMEDIATE},
    EVERY_SIZE("vcntmb", "", count_signs, 0),
    EVERY_SIZE("vextd*", "vlx", take_element, 0),
    EVERY_SIZE("vextd*", "vrx", take_element, FROM_RIGHT),
    EVERY_SIZE("vins", "", put_element, FROM_IMMEDIATE),
    EVERY_SIZE("vins", "lx", put_element, 0),
    EVERY_SIZE("vins", "rx", put_element, FROM_RIGHT),
    EVERY_SIZE("vins", "vlx", put_element, FROM_VECTOR),
    EVERY_SIZE("vins", "vrx", put_element, FROM_VECTOR | FROM_RIGHT),
    EVERY_SIZE("vstri", "l", isolate_string, 0),
    EVERY_SIZE("vstri", "r", isolate_string, FROM_RIGHT),
    EVERY_SIZE("xxgenpcv", "m", generate_permute_control, 0),
    {"vclrlb", keep_bytes, FROM_RIGHT},
    {"vclrrb", keep_bytes, 0},
    {"vsldbi", shift_pair, 0},
    {"vsrdbi", shift_pair, FROM_RIGHT},
    {"vgnb", gather_bits, 0},
    {0},
};
