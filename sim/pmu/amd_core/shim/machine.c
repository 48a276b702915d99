// The parts of arch/x86 around the core driver: CPUID, delays, and the reading of stacks and code.
#include "core/core.h"

// CPUID 8000_0022, EBX
enum {
    CORE_COUNTERS = 6,
    LBR_DEPTH = 16,
    LBR_DEPTH_SHIFT = 4,
};

DEFINE_PER_CPU(struct gdt_page, gdt_page);
DEFINE_STATIC_CALL_RET0(perf_snapshot_branch_stack, perf_snapshot_branch_stack_t);

long __static_call_return0(void)
{
    return 0;
}

u32 cpuid_ebx(u32 leaf)
{
    bool described = leaf == EXT_PERFMON_DEBUG_FEATURES && boot_cpu_has(X86_FEATURE_PERFMON_V2);
    return described ? CORE_COUNTERS | LBR_DEPTH << LBR_DEPTH_SHIFT : 0;
}

void udelay(unsigned long microseconds)
{
    shim_host.delay_ns(shim_host.context, microseconds * 1000);
}

unsigned long copy_from_user_nmi(void *to, const void *address, unsigned long size)
{
    unsigned long readable = size;
    while (readable && copy_from_user_nofault(to, address, readable))
        readable--;
    return size - readable;
}

void unwind_next_frame(struct unwind_state *state)
{
    const u64 *slots = (const u64 *)state->frame;
    if (state->frame < shim_machine.kernel_stack.start || state->frame >= shim_machine.kernel_stack.end ||
        get_kernel_nofault(state->frame, slots) || get_kernel_nofault(state->address, slots + 1) ||
        !kernel_text_address(state->address))
        state->address = 0;
}

void unwind_start(struct unwind_state *state, struct task_struct *task, struct pt_regs *regs, void *frame)
{
    state->frame = regs ? regs->bp : (u64)frame;
    unwind_next_frame(state);
}

void arch_walk_kernel_stack(struct perf_callchain_entry_ctx *chain, struct pt_regs *regs)
{
    struct pt_regs from_hardware = *regs; // Linux tells those by this flag
    from_hardware.flags |= X86_EFLAGS_FIXED;
    perf_callchain_kernel(chain, &from_hardware);
}
