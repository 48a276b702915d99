#include "sim/truth/call_stack.h"

#include "sim/base/error.h"

#include <stdlib.h>
#include <string.h>

// Calls that never return must not use up memory; past this depth the outer half is forgotten.
enum {
    MAX_DEPTH = 1 << 18,
    FIRST_CAPACITY = 16
};

static void reserve(struct call_stack *stack, size_t depth)
{
    if (depth <= stack->capacity)
        return;
    stack->capacity = depth * 2 > FIRST_CAPACITY ? depth * 2 : FIRST_CAPACITY;
    stack->frames = reallocate(stack->frames, stack->capacity, sizeof *stack->frames);
}

void call_stack_push(struct call_stack *stack, struct frame frame)
{
    if (stack->depth == MAX_DEPTH)
        call_stack_copy(stack, stack, MAX_DEPTH, MAX_DEPTH / 2);
    reserve(stack, stack->depth + 1);
    stack->frames[stack->depth++] = frame;
}

void call_stack_interrupt(struct call_stack *stack, struct code_map *code, uint64_t resume)
{
    call_stack_push(stack, (struct frame){resume, code_map_locate(code, resume), stack->stack_pointer,
                                          .interrupted = true});
    stack->stack_pointer = 0;
}

void call_stack_end_interruption(struct call_stack *stack)
{
    for (size_t depth = stack->depth; depth-- > 0;) {
        if (stack->frames[depth].interrupted) {
            stack->depth = depth;
            stack->stack_pointer = stack->frames[depth].stack_pointer;
            return;
        }
    }
}

void call_stack_copy(struct call_stack *copy, const struct call_stack *stack, size_t depth, size_t most)
{
    size_t kept = depth < most ? depth : most;
    reserve(copy, kept);
    if (kept)
        memmove(copy->frames, stack->frames + depth - kept, kept * sizeof *copy->frames);
    copy->depth = kept;
    copy->stack_pointer = stack->stack_pointer;
    copy->inherited = stack->inherited;
}

void call_stack_free(struct call_stack *stack)
{
    free(stack->frames);
    *stack = (struct call_stack){0};
}
