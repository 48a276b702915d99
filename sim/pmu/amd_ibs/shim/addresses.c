// The ip, call chain and register dump of an x86 sample. Linux keeps these outside the IBS driver.
#include "core/core.h"

bool arch_choose_ip(struct pt_regs *regs)
{
    return false;
}

u64 arch_sample_ip(struct pt_regs *regs)
{
    return regs->ip;
}

u16 arch_sample_misc(struct pt_regs *regs)
{
    return (user_mode(regs) ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL) |
           (regs->flags & PERF_EFLAGS_EXACT ? PERF_RECORD_MISC_EXACT_IP : 0);
}

// The core driver has its own walkers.
#ifndef SHIM_X86_CORE

// A frame pointer points to the caller's, and the return address lies above it.
static bool step_to_caller(u64 *frame, u64 *return_address, bool in_kernel)
{
    const u64 *slots = (const u64 *)*frame;
    return !shim_read_guest(frame, slots, sizeof(u64), in_kernel) &&
           !shim_read_guest(return_address, slots + 1, sizeof(u64), in_kernel);
}

void perf_callchain_user(struct perf_callchain_entry_ctx *chain, struct pt_regs *regs)
{
    u64 frame = regs->bp;
    u64 address = regs->ip;
    while (perf_callchain_store(chain, address) == 0 && step_to_caller(&frame, &address, false))
        continue;
}

static bool is_on_kernel_stack(u64 frame)
{
    return frame >= shim_machine.kernel_stack.start && frame < shim_machine.kernel_stack.end;
}

void arch_walk_kernel_stack(struct perf_callchain_entry_ctx *chain, struct pt_regs *regs)
{
    u64 frame = regs->bp;
    u64 address = regs->ip;
    while (perf_callchain_store(chain, address) == 0 && is_on_kernel_stack(frame) &&
           step_to_caller(&frame, &address, true) && kernel_text_address(address))
        continue;
}

#endif

int perf_reg_validate(u64 mask)
{
    u64 segments = GENMASK_ULL(PERF_REG_X86_GS, PERF_REG_X86_DS);
    u64 known = (GENMASK_ULL(PERF_REG_X86_R15, 0) & ~segments) | PERF_REG_EXTENDED_MASK;
    return mask && !(mask & ~known) ? 0 : -EINVAL;
}

u64 perf_reg_value(struct pt_regs *regs, int index)
{
    const unsigned long values[PERF_REG_X86_64_MAX] = {
        regs->ax,
        regs->bx,
        regs->cx,
        regs->dx,
        regs->si,
        regs->di,
        regs->bp,
        regs->sp,
        regs->ip,
        regs->flags,
        regs->cs,
        regs->ss,
        [PERF_REG_X86_R8] = regs->r8,
        regs->r9,
        regs->r10,
        regs->r11,
        regs->r12,
        regs->r13,
        regs->r14,
        regs->r15,
    };
    return index < PERF_REG_X86_64_MAX ? values[index] : 0;
}

// The LBR holds each target, so there are none to watch over.
void arch_note_copied_word(const u32 *copy) {}

bool arch_is_host_address(u64 target)
{
    return false;
}
