// One x86 instruction with all of the state around it, run by an executor and by the host's processor.
#pragma once

#include "isa/x86/decoder.h"
#include "tests/isa/guest.h"

enum {
    // The memory is at DATA, with pages on either side that cannot be touched.
    CASE_MEMORY_SIZE = 2 * MEMORY_GRAIN,
    CASE_CODE_SIZE = 32,
    CASE_GS_BASE = 0x1040,
};

struct x86_case {
    uint64_t registers[16];
    uint64_t flags;
    uint64_t pc;
    struct xsave_area fpu;
    int32_t signal, code; // what ended it; the ud2 after the instruction if nothing else did
    uint64_t fault_address;
    uint8_t memory[CASE_MEMORY_SIZE];
};

// x86_oracle.c

// Sets up the same memory and segment bases in this process and in the executor that it returns.
struct executor *open_machines(void);
void load_code(struct executor *executor, const uint8_t code[CASE_CODE_SIZE]);
uint64_t fs_base(void);

// Each starts from CODE.
void run_on_host(struct x86_case *state);
void run_in_executor(struct executor *executor, struct x86_case *state, struct batch *batch);

// x86_operands.c

// Makes up awkward values for everything but most of the memory. `next` is the instruction's end. False if
// the instruction would reach outside the memory and its guards.
bool make_up_case(const struct x86_encoding *encoding, uint64_t next, bool amd_modes, struct x86_case *state);
uint64_t place_in_memory(uint32_t size);
