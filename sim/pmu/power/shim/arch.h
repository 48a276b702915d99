// A 64-bit Book3S kernel, in a logical partition or on bare metal.
#pragma once

#define __powerpc64__ 1
#define CONFIG_PPC 1
#define CONFIG_PPC64 1
#define CONFIG_PPC_BOOK3S 1
#define CONFIG_PPC_BOOK3S_64 1
#define CONFIG_PPC64_ELF_ABI_V2 1
#define CONFIG_PPC_PERF_CTRS 1
#define CONFIG_PPC_PSERIES 1

// ---- Addresses

#define PAGE_OFFSET 0xc000000000000000UL
#define PAGE_SHIFT 16
#define PAGE_SIZE BIT(PAGE_SHIFT)
#define PAGE_MASK (~(PAGE_SIZE - 1))
#define TASK_SIZE BIT(52)
#define STACK_TOP BIT(47)
#define THREAD_SIZE BIT(14)
#define is_kernel_addr(address) ((unsigned long)(address) >= PAGE_OFFSET)
#define shim_is_kernel_address is_kernel_addr

// Whether a frame lies in the host's copy of the kernel stack. Up to 6.1 validate_sp took the size too.
bool validate_sp_size(unsigned long sp, struct task_struct *task, unsigned long size);
#define SHIM_VALIDATE_SP(sp, task, size, ...) validate_sp_size(sp, task, size)
#define validate_sp(...) SHIM_VALIDATE_SP(__VA_ARGS__, STACK_FRAME_MIN_SIZE)

void shim_forget_copied_branches(void); // see addresses.c

// ---- Tasks

struct mm_struct {
    struct {
        void *vdso; // points at the signal trampoline itself, which is all that the walker wants of it
    } context;
};
#define vdso64_offset_sigtramp_rt64 0

struct task_struct {
    struct mm_struct *mm;
    struct {
        struct pt_regs *regs;
        bool used_ebb;
        unsigned long bescr, siar, sdar, sier, sier2, sier3, mmcr0, mmcr2, mmcr3;
    } thread;
};

#define is_32bit_task() false
#define is_tsk_32bit_task(task) false

// The user stack walker needs the sizes of these to find its way through a signal frame.
typedef struct {
    u32 words[4];
} __aligned(16) __vector128;

typedef struct {
    unsigned long signals;
} sigset_t;

typedef struct {
    void *base;
    int flags;
    size_t size;
} stack_t;

struct siginfo {
    u64 words[16];
};

// ---- The CPU

struct paca_struct {
    bool srr_valid, hsrr_valid;
    bool pmi_pending;
    bool pmcregs_in_use;
};
extern struct paca_struct shim_paca[NR_CPUS];
#define local_paca (&shim_paca[shim_cpu])
#define get_paca() local_paca
#define get_lppaca() local_paca

#define INTERRUPT_SYSCALL 0xc00
#define INTERRUPT_PERFMON 0xf00
#define IRQS_DISABLED 1
#define arch_irq_disabled_regs(regs) ((regs)->softe & IRQS_DISABLED)
#define regs_irqs_disabled arch_irq_disabled_regs
#define pmi_irq_pending() (local_paca->pmi_pending)
#define set_pmi_irq_pending() ((void)(local_paca->pmi_pending = true))
#define clear_pmi_irq_pending() ((void)(local_paca->pmi_pending = false))
#define hard_irq_disable barrier
#define isync barrier

#define cpu_has_feature(feature) (!!(cur_cpu_spec->cpu_features & (feature)))
#define early_cpu_has_feature cpu_has_feature

#include <asm/firmware.h>
#include <asm/perf_regs.h>
#include <asm/ptrace.h>
