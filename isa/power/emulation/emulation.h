// The instructions that pmusim performs itself, because Unicorn lacks them or gets them wrong.
#pragma once

#include "isa/power/cpu.h"
#include "isa/power/decoder.h"
#include "isa/power/emulation/real.h"

typedef void emulator(struct executor *executor, const struct instruction *instruction);

// `names` are patterns, as for power_is_named. The first row that matches counts.
struct emulation {
    const char *names;
    emulator *execute;
    uint32_t form; // tells apart the instructions that share a function
};

// Each ends with a row of zeroes.
extern const struct emulation access_emulations[];
extern const struct emulation fixed_emulations[];
extern const struct emulation float_arithmetic_emulations[];
extern const struct emulation float_compare_emulations[];
extern const struct emulation float_convert_emulations[];
extern const struct emulation float_move_emulations[];
extern const struct emulation matrix_emulations[];
extern const struct emulation permute_emulations[];
extern const struct emulation vector_emulations[];

// emulation.c. Sets `execute` and the form.
void power_bind_emulation(struct power_instruction *instruction);

// Defines an emulator, whose body has `cpu` and `operands`.
#define EMULATOR(name)                                                                                       \
    static inline __attribute__((always_inline)) void name##_body(                                           \
        struct executor *executor, CPUPPCState *cpu, const struct power_operands *operands);                 \
    static void name(struct executor *executor, const struct instruction *instruction)                       \
    {                                                                                                        \
        name##_body(executor, power_cpu(executor), operands_of(instruction));                                \
    }                                                                                                        \
    static inline void name##_body(__attribute__((unused)) struct executor *executor, CPUPPCState *cpu,      \
                                   const struct power_operands *operands)

// The low bits of most forms are the size of an element in bytes.
enum {
    FORM_SIZE = 63,
    FORM_SIGNED = 1 << 6,
    FIRST_OWN_FORM = 1 << 7,
};

static inline const struct power_operands *operands_of(const struct instruction *instruction)
{
    return &((const struct power_instruction *)instruction)->operands;
}

static inline uint32_t element_size(const struct power_operands *operands)
{
    return operands->form & FORM_SIZE;
}

static inline quadword join(uint64_t high, uint64_t low)
{
    return (quadword)high << 64 | low;
}

static inline quadword get_vsr(const CPUPPCState *cpu, uint32_t number)
{
    return join(cpu->vsr[number].u64[1], cpu->vsr[number].u64[0]);
}

// In one store, or the next load of the whole register would stall.
static inline void set_vsr(CPUPPCState *cpu, uint32_t number, quadword value)
{
    typedef uint64_t pair __attribute__((vector_size(16)));
    pair halves = {(uint64_t)value, (uint64_t)(value >> 64)};
    memcpy(&cpu->vsr[number], &halves, sizeof(halves));
}

static inline quadword source_vsr(const CPUPPCState *cpu, const struct power_operands *operands,
                                  uint32_t index)
{
    return get_vsr(cpu, operands->sources[index]);
}

// A scalar is in doubleword 0. ISA 3.1 clears the other, which earlier versions leave undefined.
static inline uint64_t source_scalar(const CPUPPCState *cpu, const struct power_operands *operands,
                                     uint32_t index)
{
    return cpu->vsr[operands->sources[index]].u64[1];
}

static inline void set_scalar(CPUPPCState *cpu, const struct power_operands *operands, uint64_t value)
{
    set_vsr(cpu, operands->target, join(value, 0));
}

static inline uint64_t gpr_or_zero(const CPUPPCState *cpu, uint32_t number)
{
    return number == NO_GPR ? 0 : cpu->gpr[number];
}

static inline uint64_t source_gpr(const CPUPPCState *cpu, const struct power_operands *operands,
                                  uint32_t index)
{
    return cpu->gpr[operands->sources[index]];
}

static inline quadword element_mask(uint32_t size)
{
    return ~(quadword)0 >> (128 - 8 * size);
}

// Lanes are numbered from the right, unlike the manual's elements.
static inline quadword lane_of(quadword vector, uint32_t size, uint32_t lane)
{
    return vector >> (8 * size * lane) & element_mask(size);
}

static inline quadword in_lane(quadword value, uint32_t size, uint32_t lane)
{
    return (value & element_mask(size)) << (8 * size * lane);
}

static inline quadword sign_extended(quadword value, uint32_t size)
{
    return (quadword)((__int128)(value << (128 - 8 * size)) >> (128 - 8 * size));
}

static inline bool lane_is_negative(quadword vector, uint32_t size, uint32_t lane)
{
    return vector >> (8 * size * (lane + 1) - 1) & 1;
}

static inline quadword splat_word(uint32_t word)
{
    uint64_t twice = (uint64_t)word << 32 | word;
    return join(twice, twice);
}

static inline quadword bytes_reversed(quadword value)
{
    return join(__builtin_bswap64((uint64_t)value), __builtin_bswap64((uint64_t)(value >> 64)));
}

#define FOR_EACH_LANE(lane, size) for (uint32_t lane = 0; (lane) * (size) < sizeof(quadword); (lane)++)

// fixed.c: operations on the bits that a mask selects, which have vector forms too.
enum masked_operation {
    MASKED_DEPOSIT = FIRST_OWN_FORM,
    MASKED_EXTRACT = 2 * FIRST_OWN_FORM,
    MASKED_CENTRIFUGE = 3 * FIRST_OWN_FORM,
    MASKED_LEADING_ZEROS = 4 * FIRST_OWN_FORM,
    MASKED_TRAILING_ZEROS = 5 * FIRST_OWN_FORM,
};
uint64_t power_under_mask(enum masked_operation operation, uint64_t value, uint64_t mask);

// float_move.c: as loads and stores convert, with no rounding and no exception.
uint64_t power_single_to_double(uint32_t single);
uint32_t power_double_to_single(uint64_t bits);
