// Times made-up instructions on a chip without noise, and keeps each one's way through the pipeline.
#pragma once

#include "models/chip.h"
#include "tests/support/test.h"

enum {
    MOST_INSTRUCTIONS = 1 << 16,
    TIMED_CODE = 0x10000000,
    TIMED_DATA = 0x20000000,
    FLAGS = 99, // the register that branches read
};

extern struct chip *timed_chip;
extern struct slot timed[MOST_INSTRUCTIONS]; // by the order in which they were added

// `settings` are --set's, with spaces between. The first page of code is in the L1, and the core is empty.
void start_timing(const char *cpu, const char *settings, uint64_t seed);

// These add an instruction at the next of 16 addresses. NO_SOURCE and NO_TARGET name no register.
struct record *add_op(enum instruction_class instruction_class, enum operation operation, uint8_t target,
                      uint8_t source);
struct record *add_load(uint8_t target, uint8_t base, uint64_t address);
struct record *add_store(uint8_t source, uint8_t base, uint64_t address);
struct record *add_branch(uint16_t traits, uint64_t address, uint64_t target); // not taken if `target` is 0

// Runs what has been added, and starts the numbering afresh. Returns how many completed.
uint32_t run_added(void);

uint64_t count_signal(uint32_t signal, uint32_t first, uint32_t end);
