// What we use of Unicorn 2.0.1 beyond its public header. The build accepts no other version, and each
// architecture checks the layout of the registers when it starts.
#pragma once

#include "isa/executor.h"

#include <unicorn/unicorn.h>

// Ours, for when Unicorn stops at an instruction without raising an exception.
#define EXCEPTION_UNKNOWN_INSTRUCTION UINT32_MAX

// Offsets in Unicorn's structures.
enum {
    CPU_IN_ENGINE = 0x180,
    GENERATOR_IN_ENGINE = 0x2c0,
    NO_EXIT_CHECKS_IN_ENGINE = 0x78a,
    NEXT_BLOCK_LIMIT_IN_CPU = 0x18,
    REGISTERS_IN_CPU = 0x128,
    EXCEPTION_IN_CPU = 0x81a0,
    PC_IN_REGISTERS_ppc64 = 0x2a8,
    PC_IN_REGISTERS_x86_64 = 0x80,
    WAY_OUT_IN_GENERATOR = 0x98,
    HELPERS_IN_GENERATOR_ppc64 = 0x88e0,
    HELPERS_IN_GENERATOR_x86_64 = 0x98e0,
    REGISTERS_AFTER_HELPERS = 0x10,
    // QEMU's count of instructions, which Unicorn only tests for being negative.
    POSITION_IN_REGISTERS = -0x10,
};

// Unicorn keeps a translation apart if its instructions were limited. We give those a hook for each one.
enum {
    STEPWISE_BLOCK_LIMIT = 64
};

static inline void *pointer_at(const void *structure, size_t offset)
{
    return *(void *const *)((const uint8_t *)structure + offset);
}

// Unicorn's public calls lose state (POWER's carry), and a saved context is 80 KB, so we go to the source.
static inline void *unicorn_registers(uc_engine *unicorn)
{
    return pointer_at(pointer_at(unicorn, CPU_IN_ENGINE), REGISTERS_IN_CPU);
}

struct translation_steps;
struct translation;

// Unicorn has a copy of these for each target.
struct translator {
    void (*translate_block)(const struct translation_steps *steps, struct translation *translation, void *cpu,
                            void *block, int32_t max_instructions);
    uintptr_t (*constant)(void *generator, uint64_t value);
    void *(*new_variable)(void *generator, int32_t type, void *base, intptr_t offset, const char *name);
    void (*operation)(void *generator, int32_t code, void *target, uint64_t operand);
    void (*free_temporary)(void *generator, void *temporary);
    void (*call)(void *generator, void *function, void *result, int32_t count, void **arguments);
    void (*invalidate)(uc_engine *unicorn, uint64_t start, uint64_t end);
    void (*jump_out)(void *cpu);
    size_t (*code_size)(void *generator);
    size_t helpers_in_generator;
    size_t pc_in_registers;
};

#define DECLARE_TRANSLATOR(target)                                                                           \
    extern __typeof__(*((struct translator *)0)->translate_block) translator_loop_##target;                  \
    extern __typeof__(*((struct translator *)0)->constant) tcg_const_i64_##target;                           \
    extern __typeof__(*((struct translator *)0)->new_variable) tcg_global_mem_new_internal_##target;         \
    extern __typeof__(*((struct translator *)0)->operation) tcg_gen_op2_##target;                            \
    extern __typeof__(*((struct translator *)0)->free_temporary) tcg_temp_free_internal_##target;            \
    extern __typeof__(*((struct translator *)0)->call) tcg_gen_callN_##target;                               \
    extern __typeof__(*((struct translator *)0)->invalidate) tb_invalidate_phys_range_##target;              \
    extern __typeof__(*((struct translator *)0)->code_size) tcg_code_size_##target;                          \
    extern __typeof__(*((struct translator *)0)->jump_out) cpu_loop_exit_##target

#define TRANSLATOR(target)                                                                                   \
    {                                                                                                        \
        translator_loop_##target, tcg_const_i64_##target, tcg_global_mem_new_internal_##target,              \
            tcg_gen_op2_##target, tcg_temp_free_internal_##target, tcg_gen_callN_##target,                   \
            tb_invalidate_phys_range_##target, cpu_loop_exit_##target, tcg_code_size_##target,               \
            HELPERS_IN_GENERATOR_##target, PC_IN_REGISTERS_##target                                          \
    }

DECLARE_TRANSLATOR(ppc64);
DECLARE_TRANSLATOR(x86_64);

// Defines the function that Unicorn calls in place of its own `name`: see extract.sh.
#define STAND_IN(type, name, ...)                                                                            \
    type stand_in_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                              \
    type stand_in_##name(__VA_ARGS__)

// POWER's. Also sets the rounding mode; each bit of `fields` selects four bits of the value.
void store_fpscr(void *registers, uint64_t value, uint32_t fields);

// Translations are filed under this address. x86's table of them has 52 bits.
static inline uint64_t translation_address(uint64_t address)
{
    return address & ((1ULL << 52) - 1);
}
