// Keeps a call stack in step with the branches. The stack pointer that each leaves tells an ordinary one from
// a non-local jump (longjmp, an exception) and from a switch of stacks (swapcontext, a coroutine library).
#pragma once

#include "sim/truth/suspended_stacks.h"

struct stack_tracker {
    struct code_map *code;
    struct call_stack *stack;
    struct suspended_stacks *suspended; // NULL where there are only calls and returns: in the guest kernel
    const struct suspended_stacks *earlier; // if not NULL, also searched, and never changed
    struct call_stack *before;              // if not NULL, gets the stack as a non-local jump found it
    size_t most_before;                     // frames
};

// Follows one taken branch. Returns true if it was non-local; otherwise no frame below the old depth changed.
bool stack_tracker_follow(const struct stack_tracker *tracker, const struct record *branch);
