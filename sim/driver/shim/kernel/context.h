// Interrupt masks, preemption and locks. Nothing really interrupts the driver, but it is held to Linux's
// rules.
#pragma once

struct shim_context {
    bool irqs_off, in_interrupt;
    bool migrates; // it is an ordinary task, which may move to another CPU whenever it can be preempted
    int irq_saves, preempt_count, locks;
};
extern struct shim_context shim_context;

#define irqs_disabled() (shim_context.irqs_off + 0)
#define in_interrupt() (shim_context.in_interrupt + 0)
#define in_nmi in_interrupt
#define preemptible() (!irqs_disabled() && !shim_context.preempt_count)

#define local_irq_disable() ((void)(shim_context.irqs_off = true))
#define local_irq_enable() ((void)(shim_context.irqs_off = false))
#define local_irq_save(flags) ((flags) = irqs_disabled(), shim_context.irq_saves++, local_irq_disable())
#define local_irq_restore(flags) (shim_context.irq_saves--, (void)(shim_context.irqs_off = (flags)))

#define preempt_disable() ((void)shim_context.preempt_count++)
#define preempt_enable() ((void)shim_context.preempt_count--)
#define rcu_read_lock preempt_disable
#define rcu_read_unlock preempt_enable
#define get_cpu() (preempt_disable(), (int)shim_cpu)
#define put_cpu preempt_enable

void shim_might_sleep(const char *file, int line, const char *function);
void shim_uses_own_cpu(const char *file, int line);
#define SHIM_SLEEPS(function) shim_might_sleep(__FILE__, __LINE__, function)
#define might_sleep() SHIM_SLEEPS("might_sleep")
#define msleep(milliseconds) SHIM_SLEEPS("msleep")
#define udelay(microseconds) ((void)(microseconds))
#ifdef SHIM_IN_DRIVER
#define SHIM_OWN_CPU() (shim_uses_own_cpu(__FILE__, __LINE__), shim_cpu)
#else
#define SHIM_OWN_CPU() shim_cpu
#endif

typedef struct mutex {
    bool held;
} spinlock_t, raw_spinlock_t;

void shim_set_lock(struct mutex *lock, bool held);
#define DEFINE_MUTEX(name) struct mutex name
#define DEFINE_SPINLOCK DEFINE_MUTEX
#define DEFINE_RAW_SPINLOCK DEFINE_MUTEX
#define mutex_lock(lock) (SHIM_SLEEPS("mutex_lock"), shim_set_lock(lock, true))
#define mutex_unlock(lock) shim_set_lock(lock, false)
#define spin_lock(lock) (preempt_disable(), shim_set_lock(lock, true))
#define spin_unlock(lock) (shim_set_lock(lock, false), preempt_enable())
#define spin_lock_irqsave(lock, flags) (local_irq_save(flags), spin_lock(lock))
#define spin_unlock_irqrestore(lock, flags) (spin_unlock(lock), local_irq_restore(flags))
#define raw_spin_lock spin_lock
#define raw_spin_unlock spin_unlock
#define raw_spin_lock_irqsave spin_lock_irqsave
#define raw_spin_unlock_irqrestore spin_unlock_irqrestore
