// System calls are handled by name, so one handler serves every ABI. Each file that has handlers ends in a
// table of them, closed by an empty row.
#pragma once

#include "sim/linux/system.h"

struct call_entry {
    const char *name;
    call_handler *handler;
};

#define SYSTEM_CALL_HANDLER(name)                                                                            \
    static int64_t name(__attribute__((unused)) struct task *task,                                           \
                        __attribute__((unused)) const uint64_t *arguments)

// Defines a call as a more general one with these arguments. Those left out are 0.
#define CALL_AS(name, general, ...)                                                                          \
    SYSTEM_CALL_HANDLER(name)                                                                                \
    {                                                                                                        \
        return general(task, (uint64_t[6]){__VA_ARGS__});                                                    \
    }

extern const struct call_entry descriptor_calls[], transfer_calls[], status_calls[], path_calls[],
    lock_calls[], folder_calls[], pipe_calls[], poll_calls[], epoll_calls[], event_calls[], memory_calls[],
    process_calls[], identity_calls[], futex_calls[], signal_calls[], clock_calls[], timer_calls[],
    usage_calls[], socket_calls[], signalfd_calls[];

// Runs the handler of the task's call, which then is waiting or finished.
void call_try(struct task *task);

// Puts the result of the current task's finished call in its registers.
void call_return(struct task *task);

// Ends the current task's wait for the sake of a signal handler.
void call_interrupt(struct task *task, bool handler_restarts);

// Forgets the call, and drops what it holds.
void call_clear(struct task *task);

// On a call's first try, starts a timeout of `ns`, which may be NEVER. Says whether it has run out.
bool call_timed_out(struct task *task, uint64_t ns);
uint64_t call_time_left(const struct task *task);

const char *call_name(const struct task *task);

// The handler of calls that have nothing to do here, such as mlockall.
call_handler call_succeeds;

// A timeout in milliseconds, negative for none, as nanoseconds.
static inline uint64_t milliseconds_argument(uint64_t argument)
{
    return (int32_t)argument < 0 ? NEVER : (uint32_t)argument * (SECOND_NS / 1000);
}
