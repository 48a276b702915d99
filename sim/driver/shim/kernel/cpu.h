// A machine with one CPU, on which the driver is never interrupted or preempted.
#pragma once

#define NR_CPUS 1
#define smp_processor_id() 0
#define raw_smp_processor_id smp_processor_id
#define for_each_possible_cpu(cpu) for ((cpu) = 0; (cpu) < NR_CPUS; (cpu)++)
#define for_each_online_cpu for_each_possible_cpu
#define on_each_cpu(function, argument, wait) (function)(argument)
#define cpuhp_setup_state(state, name, starting, dying) ((void)(dying), (starting)(0))

#define DEFINE_PER_CPU(type, name) typeof(type) name
#define DECLARE_PER_CPU(type, name) extern typeof(type) name
#define per_cpu(variable, cpu) (variable)
#define per_cpu_ptr(pointer, cpu) (pointer)
#define this_cpu_ptr(pointer) (pointer)
#define raw_cpu_ptr this_cpu_ptr
#define this_cpu_read(variable) (variable)
#define this_cpu_write(variable, value) ((variable) = (value))
#define this_cpu_inc(variable) ((variable)++)
#define __this_cpu_read this_cpu_read
#define __this_cpu_write this_cpu_write
#define __this_cpu_inc this_cpu_inc

#define mb barrier
#define rmb barrier
#define wmb barrier
#define smp_mb barrier
#define smp_rmb barrier
#define smp_wmb barrier
#define cpu_relax barrier
#define preempt_disable barrier
#define preempt_enable barrier
#define rcu_read_lock barrier
#define rcu_read_unlock barrier
#define local_irq_save(flags) ((flags) = 0)
#define local_irq_restore(flags) ((void)(flags))

#define DEFINE_MUTEX(name) char name
#define DEFINE_SPINLOCK DEFINE_MUTEX
#define mutex_lock(lock) ((void)(lock))
#define mutex_unlock mutex_lock
#define spin_lock mutex_lock
#define spin_unlock mutex_lock

#define DEFINE_STATIC_KEY_FALSE(key) bool key
#define DECLARE_STATIC_KEY_FALSE(key) extern bool key
#define static_branch_likely(key) (*(key))
#define static_branch_unlikely(key) (*(key))
#define static_branch_enable(key) (*(key) = true)
#define static_branch_disable(key) (*(key) = false)

u64 sched_clock(void);
#define local_clock sched_clock

struct task_struct; // see arch.h
extern struct task_struct *shim_current_task;
#define current shim_current_task
#define task_pt_regs(task) ((task)->thread.regs)
