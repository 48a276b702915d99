// Runs a made-up program with and without replay, and compares every slot.
#pragma once

#include "models/chip.h"
#include "sim/config/config.h"
#include "tests/support/test.h"

enum {
    LENGTH = 120000,
    CODE = 0x10000000,
    DATA = 0x20000000,
    SHORT_QUANTUM = 20, // leaves no room for a replay
};

extern struct record program[LENGTH];
extern struct slot twin_slots[2][LENGTH];
extern uint32_t version_length; // the code stays the same for so many records, if that is not 0
extern uint64_t spans_with_backlog;

// These write the records of `program`, with the next at `pc`. An op reads register 1, and one of CLASS_FIXED
// writes it.
extern uint32_t emitted;
extern uint64_t pc;
void start_program(uint64_t seed);
uint32_t below(uint32_t limit); // at random
struct record *emit(uint8_t instruction_class, uint16_t traits);
void emit_chain(uint32_t length);
void emit_jump(uint16_t traits, uint64_t target);
struct record *emit_access(uint16_t traits, uint64_t address);

void keep_completed(void *context, const struct span *span); // in the slots that the context points to

// With an interrupt now and then. Returns how many instructions were replayed.
uint64_t run_program(const struct config *config, uint64_t quantum,
                     void (*on_span)(void *, const struct span *), struct slot *kept);

// Of four programs. Returns the share of instructions that were replayed.
double compare_runs(const char *cpu, const char *const *settings, void (*make)(uint64_t seed),
                    uint64_t first_seed);
