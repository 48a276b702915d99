// The rules that lockdep, DEBUG_ATOMIC_SLEEP, DEBUG_PREEMPT and UBSAN keep in a kernel.
#include "core/core.h"

struct shim_context shim_context;

struct shim_call shim_enter(const char *name, enum shim_caller caller)
{
    struct shim_call call = {.name = name, .outer = shim_context};
    shim_context.irqs_off |= caller >= FROM_ATOMIC;
    shim_context.in_interrupt |= caller == FROM_INTERRUPT;
    shim_context.migrates = caller == FROM_TASK;
    call.entered = shim_context;
    return call;
}

static const char *broken_rule(const struct shim_context *entered)
{
    if (shim_context.irqs_off != entered->irqs_off)
        return shim_context.irqs_off ? "interrupts off" : "interrupts on, which its caller had turned off";
    if (shim_context.irq_saves > entered->irq_saves)
        return "interrupts off: a local_irq_save has no local_irq_restore";
    if (shim_context.locks != entered->locks)
        return "a lock held";
    return shim_context.preempt_count != entered->preempt_count ? "the preemption count changed" : NULL;
}

void shim_leave(const struct shim_call *call)
{
    const char *broken = broken_rule(&call->entered);
    if (broken)
        pr_err("BUG: the driver's %s returned with %s\n", call->name, broken);
    shim_context = call->outer;
}

void shim_might_sleep(const char *file, int line, const char *function)
{
    if (!preemptible())
        shim_warn(file, line, "%s may sleep, and is called %s", function,
                  in_interrupt()    ? "in the interrupt handler"
                  : irqs_disabled() ? "with interrupts off"
                                    : "with preemption off");
}

void shim_uses_own_cpu(const char *file, int line)
{
    if (shim_context.migrates && preemptible())
        shim_warn(file, line, "this CPU's data is used in preemptible code");
}

void shim_set_lock(struct mutex *lock, bool held)
{
    if (lock->held == held)
        shim_abandon(held ? "deadlocked on a lock that it already holds"
                          : "released a lock that it does not hold");
    lock->held = held;
    shim_context.locks += held ? 1 : -1;
}

void __ubsan_handle_out_of_bounds(void *description, void *index)
{
    shim_abandon("indexed an array out of bounds");
}
