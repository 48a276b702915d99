// What the floating-point instructions share: where their elements lie, and how they update the FPSCR.
#pragma once

#include "isa/power/emulation/emulation.h"

// The low bits of a floating-point instruction's form.
enum shape {
    SCALAR_DOUBLE,
    SCALAR_SINGLE, // held in double format
    VECTOR_DOUBLE,
    VECTOR_SINGLE,
    SCALAR_QUAD,
    FORM_SHAPE = 7,
};

static inline enum shape shape_of(const struct power_operands *operands)
{
    return operands->form & FORM_SHAPE;
}

static inline bool is_vector(enum shape shape)
{
    return shape == VECTOR_DOUBLE || shape == VECTOR_SINGLE;
}

static inline uint32_t lane_size(enum shape shape)
{
    return shape == SCALAR_QUAD ? 16 : shape == VECTOR_SINGLE ? 4 : 8;
}

static inline struct float_format stored_format(enum shape shape)
{
    return shape == SCALAR_QUAD ? BINARY128 : shape == VECTOR_SINGLE ? BINARY32 : BINARY64;
}

static inline struct float_format rounded_format(enum shape shape)
{
    return shape == SCALAR_SINGLE ? BINARY32 : stored_format(shape);
}

#define FOR_EACH_FLOAT(lane, shape)                                                                          \
    for (uint32_t lane = (shape) <= SCALAR_SINGLE; (lane) * lane_size(shape) < sizeof(quadword); (lane)++)

static inline struct real source_real(const CPUPPCState *cpu, const struct power_operands *operands,
                                      uint32_t index, uint32_t lane)
{
    enum shape shape = shape_of(operands);
    return real_unpack(lane_of(source_vsr(cpu, operands, index), lane_size(shape), lane),
                       stored_format(shape));
}

static inline quadword packed_in_lane(struct real number, enum shape shape, uint32_t lane)
{
    return in_lane(real_pack(number, stored_format(shape)), lane_size(shape), lane);
}

static inline double as_double(uint64_t bits)
{
    double number;
    memcpy(&number, &bits, sizeof(number));
    return number;
}

static inline uint64_t bits_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof(bits));
    return bits;
}

// For functions whose `shape` is a constant in each caller.
#define SPECIALIZED static inline __attribute__((always_inline))

SPECIALIZED double host_number(const CPUPPCState *cpu, uint32_t vsr, enum shape shape, uint32_t lane)
{
    float single;
    if (shape != VECTOR_SINGLE)
        return as_double(cpu->vsr[vsr].u64[lane]);
    memcpy(&single, &cpu->vsr[vsr].u32[lane], sizeof(single));
    return single;
}

static inline uint32_t bits_of_single(double number)
{
    float single = (float)number;
    uint32_t bits;
    memcpy(&bits, &single, sizeof(bits));
    return bits;
}

SPECIALIZED quadword host_number_in_lane(double number, enum shape shape, uint32_t lane)
{
    return in_lane(shape == VECTOR_SINGLE ? bits_of_single(number) : bits_of(number), lane_size(shape), lane);
}

// Calls `function(cpu, operands, shape)`, which tries the host's arithmetic, and gives whether that did.
#define TRY_ON_HOST(function)                                                                                \
    (shape_of(operands) == SCALAR_DOUBLE ? function(cpu, operands, SCALAR_DOUBLE)                            \
     : shape_of(operands) == VECTOR_DOUBLE                                                                   \
         ? function(cpu, operands, VECTOR_DOUBLE)                                                            \
         : shape_of(operands) == VECTOR_SINGLE && function(cpu, operands, VECTOR_SINGLE))

static inline struct float_environment environment_of(const CPUPPCState *cpu,
                                                      const struct power_operands *operands)
{
    return (struct float_environment){.rounding = operands->rounds_to_odd ? TO_ODD : cpu->fpscr & STATUS_RN,
                                      .enables = cpu->fpscr & STATUS_ENABLES};
}

// Whether the host's arithmetic will do: it rounds to nearest, and nothing can trap.
static inline bool is_in_default_mode(const CPUPPCState *cpu, const struct power_operands *operands)
{
    return !(cpu->fpscr & (STATUS_ENABLES | STATUS_RN)) && !operands->sets_cr1;
}

static inline void note_inexact(CPUPPCState *cpu)
{
    if (!(cpu->fpscr & STATUS_XX))
        cpu->fpscr |= STATUS_XX | STATUS_FX;
}

// For a scalar result in the default mode that is zero or normal. `inexact` is its XX, FI and FR.
static inline void note_plain_result(CPUPPCState *cpu, uint64_t bits, uint32_t inexact)
{
    static const uint8_t classes[] = {RESULT_GREATER, RESULT_LESS, RESULT_EQUAL, RESULT_EQUAL | RESULT_CLASS};
    uint64_t fpscr = cpu->fpscr;
    cpu->fpscr = (fpscr & ~(uint64_t)(STATUS_FR | STATUS_FI | STATUS_FPRF)) | inexact |
                 (inexact & ~fpscr & STATUS_XX ? STATUS_FX : 0) |
                 (uint32_t)classes[(bits >> 63) + (bits << 1 ? 0 : 2)] << STATUS_FPRF_SHIFT;
}

// float_status.c. An instruction ends with one of these, which may raise SIGFPE.

// Sets the FPSCR, works out its summary bits, and copies them to CR1 for an Rc form.
void finish_with_status(struct executor *executor, const struct power_operands *operands, uint64_t fpscr);
void finish_with_exceptions(struct executor *executor, const struct power_operands *operands,
                            uint32_t raised);

// These write the target, unless an enabled exception forbids it. `changed` is which of FR, FI and FPRF the
// instruction sets, from `raised` and `result_class`.
void finish_scalar(struct executor *executor, const struct power_operands *operands, quadword result,
                   uint32_t raised, uint32_t changed, uint32_t result_class);
void finish_vector(struct executor *executor, const struct power_operands *operands, quadword result,
                   uint32_t raised);

// Either of them, by the instruction's shape. `last` is the scalar result.
void finish_rounded(struct executor *executor, const struct power_operands *operands, quadword result,
                    uint32_t raised, struct real last);
