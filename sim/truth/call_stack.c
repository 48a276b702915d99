#include "sim/truth/call_stack.h"

#include "sim/error.h"

#include <stdlib.h>
#include <string.h>

// Calls that never return must not use up memory; past this depth the outer half is forgotten.
enum {
    MAX_DEPTH = 1 << 18,
    FIRST_CAPACITY = 64
};

static void reserve(struct call_stack *stack, size_t depth)
{
    if (depth <= stack->capacity)
        return;
    stack->capacity = depth * 2 > FIRST_CAPACITY ? depth * 2 : FIRST_CAPACITY;
    stack->frames = reallocate(stack->frames, stack->capacity, sizeof *stack->frames);
}

void call_stack_push(struct call_stack *stack, struct code_map *code, uint64_t address, bool interrupted)
{
    if (stack->depth == MAX_DEPTH)
        call_stack_copy(stack, stack, MAX_DEPTH, MAX_DEPTH / 2);
    reserve(stack, stack->depth + 1);
    stack->frames[stack->depth++] = (struct frame){address, code_map_locate(code, address), interrupted};
}

void call_stack_end_interruption(struct call_stack *stack)
{
    while (stack->depth && !stack->frames[--stack->depth].interrupted)
        continue;
}

// longjmp and exceptions land in a function that is already on the stack: its innermost frame is assumed.
static void unwind_to(struct call_stack *stack, struct code_map *code, uint64_t target)
{
    location function = code_map_function(code, code_map_locate(code, target));
    for (size_t depth = stack->depth; depth-- > 0;) {
        // A call can be the last instruction of its function.
        if (code_map_function(code, stack->frames[depth].return_location - 1) == function) {
            stack->depth = depth;
            return;
        }
    }
}

static bool is_unwinder(struct code_map *code, uint64_t address)
{
    const struct function *function = code_map_place(code, code_map_locate(code, address)).function;
    return function && (strstr(function->name, "longjmp") || strstr(function->name, "_Unwind_"));
}

void call_stack_follow(struct call_stack *stack, struct code_map *code, const struct record *branch)
{
    uint32_t traits = branch->decoded.traits;
    uint64_t after = branch->address + branch->decoded.length;
    if (traits & IS_CALL) {
        // A call to the next instruction only reads the program counter.
        if (branch->next != after)
            call_stack_push(stack, code, after, false);
    } else if (traits & IS_RETURN) {
        if (stack->depth && stack->frames[stack->depth - 1].return_address == branch->next)
            stack->depth--;
        else
            unwind_to(stack, code, branch->next);
    } else if ((traits & IS_INDIRECT) && is_unwinder(code, branch->address) &&
               !is_unwinder(code, branch->next)) {
        unwind_to(stack, code, branch->next);
    }
}

void call_stack_copy(struct call_stack *copy, const struct call_stack *stack, size_t depth, size_t most)
{
    size_t kept = depth < most ? depth : most;
    reserve(copy, kept);
    if (kept)
        memmove(copy->frames, stack->frames + depth - kept, kept * sizeof *copy->frames);
    copy->depth = kept;
}

void call_stack_free(struct call_stack *stack)
{
    free(stack->frames);
    *stack = (struct call_stack){0};
}
