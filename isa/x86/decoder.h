// Says what an x86-64 instruction is, with Capstone's help.
#pragma once

#include "isa/engine.h"

// The numbers that records give to x86's registers.
enum x86_register {
    X86_GPR = 1,
    X86_XMM = X86_GPR + 16,
    X86_FLAGS = X86_XMM + 16,
    X86_X87, // the whole stack, and MMX
};

enum x86_action {
    X86_RUN = ACTION_NONE,
    X86_ILLEGAL = ACTION_ILLEGAL,
    // Unicorn runs these three, after the hook has looked.
    X86_REPEAT = FIRST_OWN_ACTION,
    X86_BRANCH_TO_NEXT,
    X86_DIVIDE,
    // The rest are hidden from it.
    X86_IGNORE,
    X86_SYSCALL,
    X86_RDTSC,
    X86_RDTSCP,
    X86_CPUID,
    X86_PREFETCH,
    X86_POPCNT,
    X86_LZCNT,
    X86_TZCNT,
    X86_CMPXCHG,
    X86_LOCKED_NEG,
    X86_HARD_X87,
    X86_BREAKPOINT,
    X86_PRIVILEGED,
    X86_REFUSE,
};

// What an instruction does to its first operand, if that is in memory.
enum first_operand {
    UPDATES,
    READS,
    WRITES,
    IGNORES,
};

struct mnemonic {
    const char *pattern; // for fnmatch with FNM_EXTMATCH
    enum instruction_class instruction_class;
    enum first_operand first_operand;
    uint8_t ops;
    uint16_t traits;
    enum x86_action action;
};

struct x86_operand {
    uint8_t number; // an x86_register, or NO_SOURCE for memory
    uint8_t size;
};

struct x86_instruction {
    struct instruction common;
    const struct mnemonic *mnemonic;
    uint16_t opcode; // the first two bytes after the prefixes
    struct x86_operand operands[2];
    bool high_byte; // the first operand is ah, ch, dh or bh
    bool is_signed;
    uint8_t immediate;
    bool short_address;
    uint8_t segment; // SEGMENT_FS, SEGMENT_GS or 0
    uint8_t base;
    uint8_t index;
    uint8_t scale;
    int64_t displacement; // with the next address added, if it is relative to that
};

// mnemonics.c
const struct mnemonic *find_mnemonic(const char *name, bool has_vector_operand);
enum operation find_operation(const char *name, bool has_vector_operand);
const char *way_around(const char *name, bool vex_encoded);

int32_t x86_decoder_open(struct executor *executor);
void x86_decoder_close(struct executor *executor);
void x86_decode(struct executor *executor, const uint8_t *bytes, size_t size,
                struct instruction *instruction);
_Noreturn void x86_refuse(struct executor *executor, uint64_t address);

// x87.c
struct x86_cpu;
void x87_perform(struct x86_cpu *cpu, uint16_t opcode);

// emulation.c
void x86_perform(struct executor *executor, const struct instruction *instruction, struct record *record);
bool x86_is_tail(struct executor *executor, const struct instruction *instruction, struct record *previous);
