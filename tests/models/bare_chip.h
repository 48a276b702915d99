// A chip without a driver, and made-up instructions to feed it.
#pragma once

#include "models/chip.h"
#include "tests/support/test.h"

enum {
    CODE = 0x10000000,
    DATA = 0x20000000,
    LENGTH = 400,
};

extern struct chip *chip;
extern struct record records[LENGTH];

// A register access takes 5 cycles, an interrupt 30 and an addition 2. The records become one dependent
// chain of additions, within one cache line. Any setting may be NULL, and ends them.
void make_chip_with(const char *cpu, const char *const *settings);
#define make_chip(cpu, ...) make_chip_with(cpu, (const char *const[]){__VA_ARGS__, NULL})

void make_branch(uint64_t index, uint16_t traits); // taken, from CODE + 0x100 * index to 0x40 further
void make_access(uint64_t index, uint16_t traits, uint64_t address); // depends on nothing

uint64_t peek(uint32_t number);
