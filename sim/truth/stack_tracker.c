#include "sim/truth/stack_tracker.h"

#include <string.h>
#include <sys/param.h>

enum {
    NEAR = 1024,             // more than a call's arguments take, and less than any stack
    LARGEST_FRAME = 1 << 20, // assumed, where nothing else tells a large frame from another stack
    SMALLEST_SEPARATE_STACK = 16 << 10,
    RETURN_ADDRESS_SIZE = 8,
    LOCAL_ENTRY_OFFSET = 8, // of an ELFv2 function
    MOST_CANDIDATES = 1024, // stacks that are tried; many can lie within one frame of the right one
};

// Where control goes on.
struct landing {
    uint64_t address, stack_pointer;
    location function;
    bool named, at_entry;
};

enum fit {
    FIT_NONE,
    FIT_BETWEEN_FRAMES, // the function has moved its stack pointer since: alloca, or arguments on the stack
    FIT_EXACT,
};

struct match {
    enum fit fit;
    size_t depth;                       // of the frames that remain
    const struct suspended_stacks *set; // NULL for the running stack
    size_t index;
};

static uint64_t distance(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

static struct landing landing_at(struct code_map *code, uint64_t address, uint64_t stack_pointer)
{
    location where = code_map_locate(code, address);
    struct code_place place = code_map_place(code, where);
    return (struct landing){address, stack_pointer, code_map_function(code, where), place.function,
                            place.function && place.address - place.function->start <= LOCAL_ENTRY_OFFSET};
}

static bool lands_in_caller(const struct code_map *code, const struct frame *frame,
                            const struct landing *landing)
{
    // A call can be the last instruction of its function.
    return frame->return_address == landing->address ||
           code_map_function(code, frame->return_location - 1) == landing->function;
}

// Looks for the frame whose caller owns the landing's stack pointer. A suspended stack may be dead and its
// memory in other use, so there the function must agree too.
static struct match match_stack(const struct code_map *code, const struct call_stack *stack,
                                const struct landing *landing, bool suspended)
{
    struct match match = {0};
    uint64_t outer = 0;
    for (size_t depth = 0; depth < stack->depth; depth++) {
        const struct frame *frame = &stack->frames[depth];
        uint64_t own = frame->stack_pointer;
        if (!own)
            continue;
        if (own == landing->stack_pointer &&
            (!suspended || frame->interrupted || lands_in_caller(code, frame, landing)))
            return (struct match){.fit = FIT_EXACT, .depth = depth};
        bool between = own < landing->stack_pointer && (!outer || landing->stack_pointer < outer);
        if (between && !match.fit && !landing->at_entry) {
            bool near = landing->stack_pointer - own < NEAR;
            bool in_caller = lands_in_caller(code, frame, landing);
            if (near ? in_caller || !suspended : in_caller && landing->named && outer)
                match = (struct match){.fit = FIT_BETWEEN_FRAMES, .depth = depth};
        }
        outer = own;
    }
    return match;
}

static void match_suspended(const struct code_map *code, const struct suspended_stacks *set,
                            const struct landing *landing, struct match *best)
{
    size_t end = set ? suspended_count_below(set, landing->stack_pointer + NEAR) : 0;
    for (size_t index = end; best->fit != FIT_EXACT && index-- > 0 && end - index <= MOST_CANDIDATES;) {
        const struct call_stack *stack = set->stacks[index];
        if (landing->stack_pointer >= MAX(stack->stack_pointer, stack->frames[0].stack_pointer) + NEAR)
            continue;
        struct match match = match_stack(code, stack, landing, true);
        if (match.fit > best->fit)
            *best = (struct match){match.fit, match.depth, set, index};
    }
}

static void remember(const struct stack_tracker *tracker)
{
    if (tracker->before)
        call_stack_copy(tracker->before, tracker->stack, tracker->stack->depth, tracker->most_before);
}

// Frames that were called on another stack may be a coroutine's, which has only yielded.
static void unwind(const struct stack_tracker *tracker, size_t depth)
{
    struct call_stack *stack = tracker->stack;
    for (size_t inner = depth + 1; inner < stack->depth && !stack->frames[inner - 1].interrupted; inner++) {
        if (stack->frames[inner - 1].stack_pointer - stack->frames[inner].stack_pointer >=
                SMALLEST_SEPARATE_STACK &&
            !stack->frames[inner].interrupted) {
            struct call_stack other = {0};
            call_stack_copy(&other, stack, stack->depth, stack->depth - inner);
            suspended_add(tracker->suspended, &other);
            break;
        }
    }
    stack->depth = depth;
}

// Without a match the new stack is empty.
static void switch_stacks(const struct stack_tracker *tracker, struct match match)
{
    struct call_stack left = *tracker->stack;
    *tracker->stack = (struct call_stack){0};
    if (match.set == tracker->suspended)
        suspended_take(tracker->suspended, match.index, tracker->stack);
    else if (match.set)
        call_stack_copy(tracker->stack, match.set->stacks[match.index], match.depth, SIZE_MAX);
    tracker->stack->depth = match.depth;
    // Inline code can switch stacks without a call, and then comes back to where no frame ends.
    if (left.depth && left.stack_pointer)
        call_stack_push(&left, (struct frame){.stack_pointer = left.stack_pointer, .interrupted = true});
    suspended_add(tracker->suspended, &left);
    call_stack_free(&left);
}

static bool is_cold_part(struct code_map *code, uint64_t address)
{
    const struct function *function = code_map_place(code, code_map_locate(code, address)).function;
    return function && strstr(function->symbol, ".cold");
}

// For a jump that matches no frame, and whose stack pointer is far from the last one.
static bool starts_stack(struct code_map *code, const struct frame *top, const struct record *branch,
                         const struct landing *landing)
{
    if (branch->decoded.traits & IS_RETURN)
        return true;
    if (!top->stack_pointer)
        return false;
    if (landing->stack_pointer > top->stack_pointer)
        return true;
    uint64_t frame_size = top->stack_pointer - landing->stack_pointer;
    struct landing source = landing_at(code, branch->address, 0);
    if (!source.named || !landing->named)
        return frame_size > LARGEST_FRAME;
    // A tail call has given up its frame, and a jump table stays within its function.
    return frame_size > RETURN_ADDRESS_SIZE && source.function != landing->function &&
           !is_cold_part(code, branch->address) && !is_cold_part(code, branch->next);
}

// With the stack pointer of the innermost call. On POWER a tail call or a leaf's jump table has it too.
static bool leaves_callee(struct code_map *code, const struct frame *top, const struct record *branch)
{
    if (branch->decoded.traits & IS_RETURN || top->pushed || branch->next == top->return_address)
        return true;
    struct landing landing = landing_at(code, branch->next, 0);
    return landing.named && !landing.at_entry && lands_in_caller(code, top, &landing) &&
           landing_at(code, branch->address, 0).function != landing.function;
}

static bool follow_jump(const struct stack_tracker *tracker, const struct record *branch,
                        uint64_t stack_pointer)
{
    struct call_stack *stack = tracker->stack;
    static const struct frame no_call = {.interrupted = true};
    const struct frame *top = stack->depth ? &stack->frames[stack->depth - 1] : &no_call;
    if (!top->interrupted) {
        if (top->stack_pointer == stack_pointer) {
            stack->depth -= leaves_callee(tracker->code, top, branch);
            return false;
        }
        if (top->return_address == branch->next &&
            (!top->stack_pointer || distance(top->stack_pointer, stack_pointer) <= RETURN_ADDRESS_SIZE)) {
            stack->depth--;
            return false;
        }
    }
    bool moved = stack->stack_pointer && distance(stack->stack_pointer, stack_pointer) >= NEAR;
    bool above = top->stack_pointer && stack_pointer > top->stack_pointer;
    if (!moved && !above)
        return false;
    struct landing landing = landing_at(tracker->code, branch->next, stack_pointer);
    struct match match = match_stack(tracker->code, stack, &landing, false);
    match_suspended(tracker->code, tracker->suspended, &landing, &match);
    match_suspended(tracker->code, tracker->earlier, &landing, &match);
    if (!match.fit && !starts_stack(tracker->code, top, branch, &landing))
        return false;
    remember(tracker);
    if (match.fit && !match.set)
        unwind(tracker, match.depth);
    else
        switch_stacks(tracker, match);
    return true;
}

static bool follow_call(const struct stack_tracker *tracker, const struct record *branch,
                        uint64_t stack_pointer)
{
    struct call_stack *stack = tracker->stack;
    uint64_t after = branch->address + branch->decoded.length;
    // A call to the next instruction only reads the program counter.
    if (branch->next == after)
        return false;
    // Code can drop its return address, or leave by a direct jump. The next call then overwrites dead frames.
    uint64_t innermost = stack->depth ? stack->frames[stack->depth - 1].stack_pointer : 0;
    bool pushed = branch->data_size != 0;
    struct match match = {0};
    if (tracker->suspended && innermost && stack_pointer + pushed > innermost) {
        struct landing landing = landing_at(tracker->code, branch->address, stack_pointer);
        match = match_stack(tracker->code, stack, &landing, false);
    }
    if (match.fit) {
        remember(tracker);
        unwind(tracker, match.depth);
    }
    call_stack_push(
        stack, (struct frame){after, code_map_locate(tracker->code, after), stack_pointer, pushed, false});
    return match.fit;
}

bool stack_tracker_follow(const struct stack_tracker *tracker, const struct record *branch)
{
    struct call_stack *stack = tracker->stack;
    uint32_t traits = branch->decoded.traits;
    if (!(traits & HOLDS_STACK_POINTER))
        return false;
    bool pushes = traits & IS_CALL && branch->data_size;
    uint64_t stack_pointer = record_stack_pointer(branch) + (pushes ? RETURN_ADDRESS_SIZE : 0);
    // A child of clone() may have been given a stack of its own.
    if (stack->inherited && distance(stack->stack_pointer, stack_pointer) >= NEAR && traits & IS_CALL)
        stack->depth = 0;
    stack->inherited = false;
    bool non_local = false;
    if (traits & IS_CALL)
        non_local = follow_call(tracker, branch, stack_pointer);
    else if (tracker->suspended)
        non_local = follow_jump(tracker, branch, stack_pointer);
    else if (traits & IS_RETURN && stack->depth && !stack->frames[stack->depth - 1].interrupted)
        stack->depth--;
    stack->stack_pointer = stack_pointer;
    return non_local;
}
