// Which hardware exception stands behind a fault's signal.
#include "sim/linux/abi/abi.h"

enum {
    INTERRUPT_DATA_STORAGE = 0x300,
    INTERRUPT_INSTRUCTION_STORAGE = 0x400,
    INTERRUPT_ALIGNMENT = 0x600,
    INTERRUPT_PROGRAM = 0x700,
    DSISR_NOHPTE = 0x40000000,
    DSISR_NOEXEC_OR_G = 0x10000000,
    DSISR_PROTFAULT = 0x08000000,
    DSISR_ISSTORE = 0x02000000,
};

enum {
    X86_TRAP_DE = 0,
    X86_TRAP_DB = 1,
    X86_TRAP_BP = 3,
    X86_TRAP_UD = 6,
    X86_TRAP_GP = 13,
    X86_TRAP_PF = 14,
    X86_TRAP_XF = 19,
    X86_PF_PROT = 1 << 0,
    X86_PF_WRITE = 1 << 1,
    X86_PF_USER = 1 << 2,
    X86_PF_INSTR = 1 << 4,
};

struct trap power_describe_fault(const struct fault *fault)
{
    if (fault->signal != SIGSEGV && fault->signal != SIGBUS)
        return (struct trap){.vector = INTERRUPT_PROGRAM};
    if (fault->signal == SIGBUS && fault->code == BUS_ADRALN)
        return (struct trap){INTERRUPT_ALIGNMENT, 0, fault->address};
    if (fault->fetch)
        return (struct trap){INTERRUPT_INSTRUCTION_STORAGE, fault->present ? DSISR_NOEXEC_OR_G : DSISR_NOHPTE,
                             fault->address};
    return (struct trap){INTERRUPT_DATA_STORAGE,
                         (fault->present ? DSISR_PROTFAULT : DSISR_NOHPTE) |
                             (fault->store ? DSISR_ISSTORE : 0),
                         fault->address};
}

struct trap x86_describe_fault(const struct fault *fault)
{
    if (fault->signal == SIGILL)
        return (struct trap){.vector = X86_TRAP_UD};
    if (fault->signal == SIGFPE)
        return (struct trap){.vector = fault->code == FPE_INTDIV ? X86_TRAP_DE : X86_TRAP_XF};
    if (fault->signal == SIGTRAP)
        return (struct trap){.vector = fault->code == TRAP_TRACE ? X86_TRAP_DB : X86_TRAP_BP};
    if (fault->code == SI_KERNEL)
        return (struct trap){.vector = X86_TRAP_GP};
    return (struct trap){X86_TRAP_PF,
                         X86_PF_USER | (fault->present ? X86_PF_PROT : 0) |
                             (fault->store ? X86_PF_WRITE : 0) | (fault->fetch ? X86_PF_INSTR : 0),
                         fault->address};
}
