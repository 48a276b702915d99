// Follows the completed branches of every task: call stacks, who ran under whom, and taken edges.
#pragma once

#include "models/observer.h"
#include "sim/base/tally.h"
#include "sim/truth/suspended_stacks.h"

enum {
    MAX_TRUE_STACK = 1024,
    KNOWN_BRANCH_BITS = 10,
};

struct task_stack {
    int32_t tid;
    struct call_stack stack;
};

struct process_stacks {
    int32_t pid;
    struct suspended_stacks suspended;
    struct process_stacks *next;
};

// A taken branch, with the innermost return address before it and after it.
struct known_branch {
    location from, to, top_before, top_after;
};

// Of one CPU. Zero it, and set `code` and `tallies`.
struct control_flow {
    // The first CPU's, which keeps the two tallies, `tasks` and `processes` for all. NULL in that one.
    struct control_flow *first;
    struct code_map *code;
    bool tallies;           // whether the next two are kept
    struct tally ran_under; // a set of instructions, each with the innermost return address when it ran
    struct tally edges;     // from and to, of taken branches
    struct known_branch known[1 << KNOWN_BRANCH_BITS]; // some that `ran_under` has

    struct task_stack *tasks;
    size_t task_count;
    int32_t tid;
    struct call_stack user; // of the running task, whose entry in `tasks` is empty meanwhile
    struct call_stack kernel;
    struct process_stacks *processes;
    struct process_stacks *process; // of the running task
    struct call_stack scratch;

    uint64_t last_branch; // its seq, plus 1
    size_t depth_before_last_branch;
    bool last_was_non_local; // and then:
    struct call_stack before_last_branch;
};

void control_flow_free(struct control_flow *flow);

void control_flow_follow(struct control_flow *flow, const struct event_share *taken, uint32_t count,
                         bool measured);
// The program will go on from here when the kernel returns to it.
void control_flow_set_resume(struct control_flow *flow, uint64_t address);
void control_flow_transfer(struct control_flow *flow, const struct transfer *transfer);

// Keeps the stack through a fast-forward, and tallies nothing.
void control_flow_skip(struct control_flow *flow, const struct record *branches, size_t count);
// The running task has been fast-forwarded unseen, so its stack starts empty again.
void control_flow_lose_track(struct control_flow *flow);

void control_flow_switch(struct control_flow *flow, int32_t pid, int32_t tid);
void control_flow_fork(struct control_flow *flow, int32_t child); // of the running task
// Both at exit and exec.
void control_flow_forget(struct control_flow *flow, int32_t tid);
void control_flow_forget_process(struct control_flow *flow, int32_t pid);
void control_flow_enter_signal(struct control_flow *flow, uint64_t return_address);
void control_flow_leave_signal(struct control_flow *flow);

// The return addresses while the core is empty, innermost first; returns how many.
size_t control_flow_stack_now(const struct control_flow *flow, enum privilege privilege,
                              uint64_t addresses[MAX_TRUE_STACK]);

// The return addresses as instruction `seq` starts, innermost first; returns how many. Branches before
// `followed` have been given to control_flow_follow(), and `seq` is at least followed - 1.
size_t control_flow_stack_at(struct control_flow *flow, const struct span *span, uint64_t followed,
                             uint64_t seq, uint64_t addresses[MAX_TRUE_STACK]);
