#include "sim/truth/control_flow.h"

#include "sim/base/error.h"
#include "sim/truth/stack_tracker.h"

#include <stdlib.h>

void control_flow_free(struct control_flow *flow)
{
    for (size_t index = 0; index < flow->task_count; index++)
        call_stack_free(&flow->tasks[index].stack);
    free(flow->tasks);
    flow->process = NULL;
    while (flow->processes)
        control_flow_forget_process(flow, flow->processes->pid);
    call_stack_free(&flow->before_last_branch);
    call_stack_free(&flow->user);
    call_stack_free(&flow->kernel);
    call_stack_free(&flow->scratch);
    tally_free(&flow->ran_under);
    tally_free(&flow->edges);
}

static struct control_flow *common(struct control_flow *flow)
{
    return flow->first ? flow->first : flow;
}

static struct call_stack *stack_for(struct control_flow *flow, enum privilege privilege)
{
    return privilege == PRIVILEGE_USER ? &flow->user : &flow->kernel;
}

static struct stack_tracker tracker_for(struct control_flow *flow, enum privilege privilege)
{
    bool in_program = privilege == PRIVILEGE_USER && flow->process;
    return (struct stack_tracker){
        flow->code, stack_for(flow, privilege), in_program ? &flow->process->suspended : NULL,
        .before = &flow->before_last_branch, .most_before = 2 * (size_t)MAX_TRUE_STACK};
}

void control_flow_skip(struct control_flow *flow, const struct record *branches, size_t count)
{
    struct stack_tracker tracker = tracker_for(flow, PRIVILEGE_USER);
    tracker.before = NULL;
    for (const struct record *branch = branches; branch < branches + count; branch++)
        if (branch->decoded.traits & HOLDS_STACK_POINTER && branch->taken)
            stack_tracker_follow(&tracker, branch);
}

void control_flow_lose_track(struct control_flow *flow)
{
    flow->user.depth = 0;
    flow->user.stack_pointer = 0;
}

// Every stay in a function begins or ends with a taken branch, so these see them all.
static void note_stays(struct control_flow *flow, struct known_branch branch)
{
    uint64_t hash = (branch.from + 3 * branch.to + 37 * branch.top_before) * UINT64_C(0x9e3779b97f4a7c15);
    struct known_branch *known = &flow->known[hash >> (64 - KNOWN_BRANCH_BITS)];
    if (!((known->from ^ branch.from) | (known->to ^ branch.to) | (known->top_before ^ branch.top_before) |
          (known->top_after ^ branch.top_after)))
        return;
    *known = branch;
    tally_add(&common(flow)->ran_under, branch.from, branch.top_before, 1);
    tally_add(&common(flow)->ran_under, branch.to, branch.top_after, 1);
}

void control_flow_follow(struct control_flow *flow, const struct event_share *taken, uint32_t count,
                         bool measured)
{
    struct tally_batch edges;
    tally_batch_open(&edges, &common(flow)->edges);
    for (const struct event_share *share = taken; share < taken + count; share++) {
        const struct record *branch = share->record;
        struct call_stack *stack = stack_for(flow, branch->privilege);
        location top_before = call_stack_top(stack);
        flow->last_branch = share->seq + 1;
        flow->depth_before_last_branch = stack->depth;
        flow->last_was_non_local = false;
        if (branch->decoded.traits & HOLDS_STACK_POINTER) {
            struct stack_tracker tracker = tracker_for(flow, branch->privilege);
            flow->last_was_non_local = stack_tracker_follow(&tracker, branch);
        }
        if (!flow->tallies)
            continue;
        location from = code_map_locate(flow->code, branch->address);
        location to = code_map_locate(flow->code, branch->next);
        note_stays(flow, (struct known_branch){from, to, top_before, call_stack_top(stack)});
        if (measured)
            tally_batch_add(&edges, from, to, 1);
    }
    tally_batch_close(&edges);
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
        call_stack_interrupt(stack, flow->code, resume);
}

void control_flow_set_resume(struct control_flow *flow, uint64_t address)
{
    if (!flow->kernel.depth)
        return;
    flow->kernel.frames[0].return_address = address;
    flow->kernel.frames[0].return_location = code_map_locate(flow->code, address);
}

static struct call_stack *saved_stack(struct control_flow *flow, int32_t tid)
{
    flow = common(flow);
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

static struct process_stacks **process_link(struct control_flow *flow, int32_t pid)
{
    struct process_stacks **link = &common(flow)->processes;
    while (*link && (*link)->pid != pid)
        link = &(*link)->next;
    return link;
}

static struct process_stacks *process_of(struct control_flow *flow, int32_t pid)
{
    struct process_stacks **link = process_link(flow, pid);
    if (!*link) {
        *link = allocate(1, sizeof **link);
        (*link)->pid = pid;
    }
    return *link;
}

void control_flow_switch(struct control_flow *flow, int32_t pid, int32_t tid)
{
    swap_with_saved(flow);
    flow->tid = tid;
    flow->process = tid ? process_of(flow, pid) : NULL;
    swap_with_saved(flow);
}

void control_flow_fork(struct control_flow *flow, int32_t child)
{
    struct call_stack *stack = saved_stack(flow, child);
    call_stack_copy(stack, &flow->user, flow->user.depth, SIZE_MAX);
    stack->inherited = true;
    if (flow->process)
        suspended_copy(&process_of(flow, child)->suspended, &flow->process->suspended);
}

void control_flow_forget_process(struct control_flow *flow, int32_t pid)
{
    struct process_stacks **link = process_link(flow, pid);
    struct process_stacks *process = *link;
    if (process)
        suspended_free(&process->suspended);
    if (process && process != flow->process) {
        *link = process->next;
        free(process);
    }
}

void control_flow_forget(struct control_flow *flow, int32_t tid)
{
    if (tid == flow->tid)
        call_stack_free(&flow->user);
    flow = common(flow);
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
    call_stack_interrupt(&flow->user, flow->code, 0);
    call_stack_push(&flow->user,
                    (struct frame){.return_address = return_address,
                                   .return_location = code_map_locate(flow->code, return_address)});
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

size_t control_flow_stack_now(const struct control_flow *flow, enum privilege privilege,
                              uint64_t addresses[MAX_TRUE_STACK])
{
    size_t count = privilege == PRIVILEGE_USER ? 0 : append_frames(&flow->kernel, addresses, 0);
    return append_frames(&flow->user, addresses, count);
}

// Follows branches that have not completed, on a copy of the `most` innermost frames. Returns false if one
// was non-local, and so may have needed the others.
static bool look_ahead(struct control_flow *flow, const struct span *span, uint64_t followed, uint64_t seq,
                       size_t most)
{
    struct suspended_stacks suspended = {0};
    struct stack_tracker real = tracker_for(flow, span->privilege);
    struct stack_tracker tracker = {flow->code, &flow->scratch, real.suspended ? &suspended : NULL,
                                    .earlier = real.suspended};
    bool local = true;
    call_stack_copy(&flow->scratch, real.stack, real.stack->depth, most);
    for (uint64_t older = followed; older < seq; older++)
        if (slot_has(span_slot(span, older), SIGNAL_TAKEN_BRANCH))
            local &= !stack_tracker_follow(&tracker, span_slot(span, older)->record);
    suspended_free(&suspended);
    return local || real.stack->depth <= most;
}

size_t control_flow_stack_at(struct control_flow *flow, const struct span *span, uint64_t followed,
                             uint64_t seq, uint64_t addresses[MAX_TRUE_STACK])
{
    const struct call_stack *stack = stack_for(flow, span->privilege);
    size_t most = MAX_TRUE_STACK + span->end - span->first;
    bool undo = seq < followed && flow->last_branch == seq + 1;
    if (undo && flow->last_was_non_local)
        call_stack_copy(&flow->scratch, &flow->before_last_branch, flow->before_last_branch.depth, most);
    else if (undo) // a return leaves its frame in place
        call_stack_copy(&flow->scratch, stack, flow->depth_before_last_branch, most);
    else if (!look_ahead(flow, span, followed, seq, most))
        look_ahead(flow, span, followed, seq, SIZE_MAX);
    size_t count = append_frames(&flow->scratch, addresses, 0);
    return stack == &flow->user ? count : append_frames(&flow->user, addresses, count);
}
