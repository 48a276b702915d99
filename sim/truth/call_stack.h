// The true return addresses, kept by watching calls and returns. A zeroed stack is empty.
#pragma once

#include "sim/symbols/code_map.h"

struct frame {
    uint64_t return_address;
    location return_location;
    bool interrupted; // made by a signal or an entry to the kernel, and removed only by its end
};

struct call_stack {
    struct frame *frames; // outermost first
    size_t depth, capacity;
};

void call_stack_push(struct call_stack *stack, struct code_map *code, uint64_t address, bool interrupted);
void call_stack_end_interruption(struct call_stack *stack);

// Follows one taken branch.
void call_stack_follow(struct call_stack *stack, struct code_map *code, const struct record *branch);

// Copies the `most` innermost of the `depth` outermost frames.
void call_stack_copy(struct call_stack *copy, const struct call_stack *stack, size_t depth, size_t most);
void call_stack_free(struct call_stack *stack);

static inline location call_stack_top(const struct call_stack *stack)
{
    return stack->depth ? stack->frames[stack->depth - 1].return_location : 0;
}
