#include "sim/truth/control_flow.h"

#include "sim/error.h"

#include <stdlib.h>

void control_flow_free(struct control_flow *flow)
{
    for (size_t index = 0; index < flow->task_count; index++)
        call_stack_free(&flow->tasks[index].stack);
    free(flow->tasks);
    call_stack_free(&flow->user);
    call_stack_free(&flow->kernel);
    call_stack_free(&flow->scratch);
    tally_free(&flow->ran_under);
    tally_free(&flow->edges);
}

static struct call_stack *stack_for(struct control_flow *flow, enum privilege privilege)
{
    return privilege == PRIVILEGE_USER ? &flow->user : &flow->kernel;
}

void control_flow_branch(struct control_flow *flow, uint64_t seq, const struct record *branch, bool measured)
{
    struct call_stack *stack = stack_for(flow, branch->privilege);
    location top_before = call_stack_top(stack);
    flow->last_branch = seq + 1;
    flow->depth_before_last_branch = stack->depth;
    call_stack_follow(stack, flow->code, branch);
    if (!flow->tallies)
        return;
    // Every stay in a function begins or ends with a taken branch, so these see them all.
    location from = code_map_locate(flow->code, branch->address);
    location to = code_map_locate(flow->code, branch->next);
    tally_add(&flow->ran_under, from, top_before, 1);
    tally_add(&flow->ran_under, to, call_stack_top(stack), 1);
    if (measured)
        tally_add(&flow->edges, from, to, 1);
}

void control_flow_transfer(struct control_flow *flow, const struct transfer *transfer)
{
    uint64_t resume = transfer->from + (transfer->kind == TRANSFER_CALL ? sizeof(uint32_t) : 0);
    // An event-based branch and its rfebb stay in the program.
    bool in_program = transfer->from_privilege == PRIVILEGE_USER && transfer->to_privilege == PRIVILEGE_USER;
    struct call_stack *stack = in_program ? &flow->user : &flow->kernel;
    if (transfer->kind == TRANSFER_RETURN)
        call_stack_end_interruption(stack);
    else
        call_stack_push(stack, flow->code, resume, true);
}

static struct call_stack *saved_stack(struct control_flow *flow, int32_t tid)
{
    for (size_t index = 0; index < flow->task_count; index++)
        if (flow->tasks[index].tid == tid)
            return &flow->tasks[index].stack;
    flow->tasks = reallocate(flow->tasks, flow->task_count + 1, sizeof *flow->tasks);
    flow->tasks[flow->task_count] = (struct task_stack){.tid = tid};
    return &flow->tasks[flow->task_count++].stack;
}

static void swap_with_saved(struct control_flow *flow)
{
    if (!flow->tid)
        return;
    struct call_stack *saved = saved_stack(flow, flow->tid);
    struct call_stack running = flow->user;
    flow->user = *saved;
    *saved = running;
}

void control_flow_switch(struct control_flow *flow, int32_t tid)
{
    swap_with_saved(flow);
    flow->tid = tid;
    swap_with_saved(flow);
}

void control_flow_fork(struct control_flow *flow, int32_t child)
{
    call_stack_copy(saved_stack(flow, child), &flow->user, flow->user.depth, SIZE_MAX);
}

void control_flow_forget(struct control_flow *flow, int32_t tid)
{
    if (tid == flow->tid)
        flow->user.depth = 0;
    for (size_t index = 0; index < flow->task_count; index++) {
        if (flow->tasks[index].tid == tid) {
            call_stack_free(&flow->tasks[index].stack);
            flow->tasks[index] = flow->tasks[--flow->task_count];
            return;
        }
    }
}

void control_flow_enter_signal(struct control_flow *flow, uint64_t return_address)
{
    call_stack_push(&flow->user, flow->code, 0, true);
    call_stack_push(&flow->user, flow->code, return_address, false);
}

void control_flow_leave_signal(struct control_flow *flow)
{
    call_stack_end_interruption(&flow->user);
}

static size_t append_frames(const struct call_stack *stack, uint64_t *addresses, size_t count)
{
    for (size_t depth = stack->depth; depth-- > 0 && count < MAX_TRUE_STACK;)
        if (stack->frames[depth].return_address)
            addresses[count++] = stack->frames[depth].return_address;
    return count;
}

size_t control_flow_stack_at(struct control_flow *flow, const struct span *span, uint64_t followed,
                             uint64_t seq, uint64_t addresses[MAX_TRUE_STACK])
{
    // A return leaves its frame in place, so the last branch is undone by going back to the depth before it.
    const struct call_stack *stack = stack_for(flow, span->privilege);
    bool undo = seq < followed && flow->last_branch == seq + 1;
    call_stack_copy(&flow->scratch, stack, undo ? flow->depth_before_last_branch : stack->depth,
                    MAX_TRUE_STACK + span->end - span->first);
    for (uint64_t older = followed; older < seq; older++)
        if (slot_has(span_slot(span, older), SIGNAL_TAKEN_BRANCH))
            call_stack_follow(&flow->scratch, flow->code, span_slot(span, older)->record);
    size_t count = append_frames(&flow->scratch, addresses, 0);
    return stack == &flow->user ? count : append_frames(&flow->user, addresses, count);
}
