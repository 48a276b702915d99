#include "sim/truth/suspended_stacks.h"

#include "sim/base/error.h"

#include <stdlib.h>
#include <string.h>

size_t suspended_count_below(const struct suspended_stacks *set, uint64_t stack_pointer)
{
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->stacks[middle]->stack_pointer <= stack_pointer)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void suspended_take(struct suspended_stacks *set, size_t index, struct call_stack *stack)
{
    call_stack_free(stack);
    *stack = *set->stacks[index];
    free(set->stacks[index]);
    memmove(set->stacks + index, set->stacks + index + 1,
            (--set->count - index) * sizeof(struct call_stack *));
}

// One stack may lie within a frame of another, so an overlap alone proves nothing.
static bool share_memory(const struct call_stack *one, const struct call_stack *other)
{
    return one->stack_pointer == other->stack_pointer ||
           one->frames[0].stack_pointer == other->frames[0].stack_pointer;
}

static void forget(struct suspended_stacks *set, size_t index)
{
    struct call_stack dead = {0};
    suspended_take(set, index, &dead);
    call_stack_free(&dead);
}

void suspended_add(struct suspended_stacks *set, struct call_stack *stack)
{
    if (!stack->depth)
        return;
    size_t index = suspended_count_below(set, stack->stack_pointer);
    while (index < set->count && share_memory(set->stacks[index], stack))
        forget(set, index);
    while (index && share_memory(set->stacks[index - 1], stack))
        forget(set, --index);
    if (set->count == set->capacity) {
        set->capacity = 2 * set->capacity + 1;
        set->stacks = reallocate(set->stacks, set->capacity, sizeof(struct call_stack *));
    }
    memmove(set->stacks + index + 1, set->stacks + index,
            (set->count++ - index) * sizeof(struct call_stack *));
    set->stacks[index] = allocate(1, sizeof *stack);
    *set->stacks[index] = *stack;
    *stack = (struct call_stack){0};
}

void suspended_copy(struct suspended_stacks *copy, const struct suspended_stacks *set)
{
    suspended_free(copy);
    for (size_t index = 0; index < set->count; index++) {
        struct call_stack stack = {0};
        call_stack_copy(&stack, set->stacks[index], set->stacks[index]->depth, SIZE_MAX);
        suspended_add(copy, &stack);
    }
}

void suspended_free(struct suspended_stacks *set)
{
    while (set->count)
        forget(set, set->count - 1);
    free(set->stacks);
    *set = (struct suspended_stacks){0};
}
