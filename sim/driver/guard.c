#include "sim/driver/guard.h"

#include "sim/base/error.h"
#include "sim/driver/call_site.h"

#include <execinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum {
    MAX_FRAMES = 32,
    SIGNAL_STACK_SIZE = 128 * 1024,
};

static const struct {
    int32_t number;
    const char *cause;
} faults[] = {
    {SIGSEGV, "crashed on a bad address"},
    {SIGBUS, "crashed on a bad address"},
    {SIGILL, "crashed on an illegal instruction"},
    {SIGFPE, "divided by zero"},
};

enum {
    FAULT_COUNT = sizeof faults / sizeof faults[0]
};

static int32_t guards_in_use;
static struct sigaction earlier_actions[FAULT_COUNT];

// NULL unless the code that is running now is a driver's.
static _Thread_local struct guarded_call *running;

// What is known of the failure, from its discovery until the call has been left.
static struct {
    const char *cause;
    void *faulting; // the one frame that is not a return address
    void *frames[MAX_FRAMES];
} wreck;

void guard_abandon(const char *cause)
{
    // Walking a damaged stack can fault, and then comes back here.
    if (!wreck.cause) {
        wreck.cause = cause;
        backtrace(wreck.frames, MAX_FRAMES);
    }
    _longjmp(running->escape, 1);
}

// After a call through a bad pointer there is no code to unwind from, so this goes back to the caller.
static void locate_fault(const siginfo_t *information, ucontext_t *context)
{
    greg_t *registers = context->uc_mcontext.gregs;
    if (wreck.cause || information->si_signo != SIGSEGV ||
        registers[REG_RIP] != (greg_t)information->si_addr) {
        wreck.faulting = (void *)registers[REG_RIP];
        return;
    }
    registers[REG_RIP] = *(greg_t *)registers[REG_RSP];
    registers[REG_RSP] += sizeof(greg_t);
}

static void on_fault(int number, siginfo_t *information, void *context)
{
    size_t fault = 0;
    while (faults[fault].number != number)
        fault++;
    bool was_sent = information->si_code <= 0;
    if (running && !was_sent) {
        locate_fault(information, context);
        guard_abandon(faults[fault].cause);
    }
    // It is not the driver's: let it happen again, for whoever had the signal before.
    sigaction(number, &earlier_actions[fault], NULL);
    if (was_sent)
        raise(number);
}

static _Alignas(16) char signal_stack[SIGNAL_STACK_SIZE]; // for a driver that has used up the real one

static void catch_faults(void)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    // The handler leaves by a jump, which would keep a blocked signal blocked.
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < FAULT_COUNT; i++)
        sigaction(faults[i].number, &action, &earlier_actions[i]);
}

static void release_faults(void)
{
    for (size_t i = 0; i < FAULT_COUNT; i++)
        sigaction(faults[i].number, &earlier_actions[i], NULL);
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_sp == signal_stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

void guard_init(struct guard *guard, const struct loaded_module *module)
{
    *guard = (struct guard){.module = module};
    if (guards_in_use++ == 0)
        catch_faults();
}

void guard_exit(struct guard *guard)
{
    free(guard->failure);
    if (--guards_in_use == 0)
        release_faults();
}

void guard_enter(struct guard *guard, struct guarded_call *call)
{
    call->guard = guard;
    call->outer = running;
    call->outer_steps_left = guard->steps_left;
    guard->steps_left = STEPS_PER_CALL;
    running = call;
}

static void describe_wreck(struct guard *guard)
{
    // One byte back from a return address is still inside the call.
    uintptr_t addresses[MAX_FRAMES];
    size_t count = 0;
    for (; count < MAX_FRAMES && wreck.frames[count]; count++)
        addresses[count] = (uintptr_t)wreck.frames[count] - (wreck.frames[count] != wreck.faulting);
    char *site = describe_call_site(guard->module, addresses, count);
    guard->failure = format_text("the Linux driver %s in %s", wreck.cause, site);
    free(site);
    memset(&wreck, 0, sizeof wreck);
}

void guard_leave(struct guarded_call *call)
{
    struct guard *guard = call->guard;
    running = call->outer;
    guard->steps_left = call->outer_steps_left;
    if (wreck.cause)
        describe_wreck(guard);
    if (guard->failure)
        fail("%s", guard->failure);
}

struct guarded_call *guard_pause(void)
{
    struct guarded_call *call = running;
    running = NULL;
    return call;
}

void guard_resume(struct guarded_call *call)
{
    running = call;
    call->guard->steps_left -= STEPS_PER_CALLBACK;
    if (call->guard->failure)
        _longjmp(call->escape, 1);
}
