// The true return addresses of one stack. A zeroed stack is empty.
#pragma once

#include "sim/symbols/code_map.h"

// Stack pointers are as record_stack_pointer() gives them, and 0 where they are not known.
struct frame {
    uint64_t return_address;
    location return_location;
    uint64_t stack_pointer; // the caller's
    bool pushed;            // the call put the return address on the stack, as x86's does
    bool interrupted;       // made by no call: by a signal, an entry to the kernel, or a switch of stacks
};

struct call_stack {
    struct frame *frames; // outermost first
    size_t depth, capacity;
    uint64_t stack_pointer; // after the last call, return or indirect jump
    bool inherited;         // from the parent, and the child has not yet shown which stack it runs on
};

void call_stack_push(struct call_stack *stack, struct frame frame);
// `resume` is 0 if it is not to be shown.
void call_stack_interrupt(struct call_stack *stack, struct code_map *code, uint64_t resume);
void call_stack_end_interruption(struct call_stack *stack);

// Copies the `most` innermost of the `depth` outermost frames.
void call_stack_copy(struct call_stack *copy, const struct call_stack *stack, size_t depth, size_t most);
void call_stack_free(struct call_stack *stack);

static inline location call_stack_top(const struct call_stack *stack)
{
    return stack->depth ? stack->frames[stack->depth - 1].return_location : 0;
}
