// Where the cycles went. Each cycle has as many slots as the core can dispatch ops. An op that completes
// fills one, and the rest go to whatever the oldest instruction is waiting for.
#pragma once

#include "models/chip_config.h"
#include "sim/base/tally.h"
#include "sim/truth/commit.h"

enum cause {
    CAUSE_RETIRING,
    CAUSE_FRONT_END,
    CAUSE_BAD_SPECULATION,
    CAUSE_EXECUTION,
    CAUSE_L1,
    CAUSE_L2,
    CAUSE_L3,
    CAUSE_MEMORY,
    CAUSE_TLB,
    CAUSE_STORE,
    CAUSE_SYSTEM,
    CAUSE_OTHER,
    CAUSE_COUNT
};

extern const struct cause_name {
    const char *key, *meaning;
} cause_names[CAUSE_COUNT];

struct cycle_stack {
    location where;
    uint64_t instructions;
    uint64_t slots[CAUSE_COUNT];
};

struct stack_table {
    struct cycle_stack *rows;
    size_t count;
    struct tally numbers; // of the rows by location, from 1
};

// Zero it, and set the first two.
struct topdown {
    const struct chip_config *config;
    bool by_instruction;

    struct cycle_stack total;
    uint64_t overfilled; // ops for which their own cycle had no slot; they take the next that are free
    struct stack_table instructions;
    bool has_unowned; // slots whose instruction has not been fetched yet:
    struct cycle_stack unowned;
};

void topdown_watch(struct topdown *topdown, const struct commit_span *commits);
void topdown_add(struct topdown *sum, const struct topdown *part);
void topdown_free(struct topdown *topdown);

// In whole cycles. Their sum is exactly the cycles that were watched.
void topdown_cycles(const struct topdown *topdown, uint64_t cycles[CAUSE_COUNT]);

uint64_t cycle_stack_slots(const struct cycle_stack *stack);
void cycle_stack_add(struct cycle_stack *sum, const struct cycle_stack *part);

// Adds a row if there is none. The pointer lasts until the next call.
struct cycle_stack *stack_table_row(struct stack_table *table, location where);
void stack_table_free(struct stack_table *table);
