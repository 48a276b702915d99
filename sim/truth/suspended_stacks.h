// The stacks that a process has switched away from, as coroutines do. A zeroed set is empty.
#pragma once

#include "sim/truth/call_stack.h"

struct suspended_stacks {
    struct call_stack **stacks; // by their stack pointers, lowest first
    size_t count, capacity;
};

// Takes the frames, and leaves `stack` empty. A stack that had used the same memory is forgotten.
void suspended_add(struct suspended_stacks *set, struct call_stack *stack);
// Puts one in the place of `stack`.
void suspended_take(struct suspended_stacks *set, size_t index, struct call_stack *stack);

// How many have a stack pointer that is no higher than this.
size_t suspended_count_below(const struct suspended_stacks *set, uint64_t stack_pointer);

void suspended_copy(struct suspended_stacks *copy, const struct suspended_stacks *set);
void suspended_free(struct suspended_stacks *set);
