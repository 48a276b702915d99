// Turns a crash or an endless loop in the driver into a failure, with no system call on the ordinary path.
#pragma once

#include "sim/driver/loader.h"

#include <setjmp.h>

enum {
    // A step is one basic block.
    STEPS_PER_CALL = 20000000,
    // Charged for each callback, so that a loop that polls a register ends as quickly as any other.
    STEPS_PER_CALLBACK = 200,
};

// One for each loaded driver.
struct guard {
    const struct loaded_module *module;
    int64_t steps_left;
    char *failure; // NULL while the driver is healthy
};

// One for each call into a driver that is in progress.
struct guarded_call {
    jmp_buf escape;
    struct guard *guard;
    struct guarded_call *outer;
    int64_t outer_steps_left;
};

void guard_init(struct guard *guard, const struct loaded_module *module);
void guard_exit(struct guard *guard);

// Runs a statement that calls the driver. If the driver fails or has failed, guard->failure is set and
// fail() has been called.
#define GUARDED(guard, statement)                                                                            \
    do {                                                                                                     \
        struct guarded_call guarded;                                                                         \
        guard_enter(guard, &guarded);                                                                        \
        if (_setjmp(guarded.escape) == 0 && !(guard)->failure) {                                             \
            statement;                                                                                       \
        }                                                                                                    \
        guard_leave(&guarded);                                                                               \
    } while (0)

void guard_enter(struct guard *guard, struct guarded_call *call);
void guard_leave(struct guarded_call *call);

// These two go around a callback to the host, whose own crashes are not the driver's. If the driver failed
// in a call nested in between, the second does not return.
struct guarded_call *guard_pause(void);
void guard_resume(struct guarded_call *call);

// Ends the running call. `cause` completes "the Linux driver ...".
_Noreturn void guard_abandon(const char *cause);
