// POWER's vDSO, for both byte orders. As in Linux, its symbols name code and never ELFv1 descriptors, and its
// functions report as a system call does: CR0[SO] says that r3 is an errno.
#include "layout.h"

#define SPR_USER_SPRG3 259 // the node above the CPU's number, 16 bits each
#define CR0_SO 3
#define CLOCK_GETTIME 246
#define CLOCK_GETRES 247
#define CALLER_FRAME 128
#define GP_REGS 232
#define FP_REGS 616
#define VECTORS 896
#define NIP_COLUMN 67
#define RT_SIGRETURN 172
#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_expression 0x10
#define DW_OP_breg1 0x71
#define DW_OP_deref 0x06
#define TWO_BYTE_LEB(value) (((value) & 0x7f) | 0x80), ((value) >> 7)
#ifdef __BIG_ENDIAN__
#define LOW_WORD 4
#else
#define LOW_WORD 0
#endif

    .macro saved column, offset
    .cfi_escape DW_CFA_expression, \column, 3, DW_OP_breg1, TWO_BYTE_LEB(\offset)
    .endm

    .macro saved_range column, count, offset, size
    .if \count
    saved \column, \offset
    saved_range (\column+1), (\count-1), (\offset+\size), \size
    .endif
    .endm

    // The ucontext is `frame` bytes above r1.
    .macro describe frame
    .cfi_escape DW_CFA_def_cfa_expression, 4, DW_OP_breg1, TWO_BYTE_LEB(\frame+GP_REGS+8), DW_OP_deref
    saved 0, (\frame+GP_REGS)
    saved_range 2, 30, (\frame+GP_REGS+2*8), 8
    saved NIP_COLUMN, (\frame+GP_REGS+32*8)
    saved 65, (\frame+GP_REGS+36*8)                   // LR
    saved_range 70, 3, (\frame+GP_REGS+38*8+LOW_WORD), 0 // CR2 to CR4
    saved_range 46, 18, (\frame+FP_REGS+14*8), 8      // f14 to f31
    saved_range 97, 12, (\frame+VECTORS+20*16), 16    // v20 to v31
    .endm

    .macro function name
    .balign 16
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    .endm

    .macro end name
    .cfi_endproc
    .size \name, . - \name
    .endm

    .macro find_data register
    li \register, VVAR_ADDRESS >> 32
    sldi \register, \register, 32
    oris \register, \register, (VVAR_ADDRESS >> 16) & 0xffff
    .endm

    // The time since boot: seconds in r7 and nanoseconds in r8. Leaves [vvar]'s address in r5.
    .macro read_clock
    find_data 5
    mftb 6
    ld 7, VVAR_TICK_NS(5)
    ld 8, VVAR_TICK_FRACTION(5)
    ld 9, VVAR_SECOND_RECIPROCAL(5)
    mulld 7, 6, 7
    mulhdu 8, 6, 8
    add 8, 7, 8
    srdi 7, 8, 9
    mulhdu 7, 7, 9
    srdi 7, 7, 11
    lis 9, 1000000000 >> 16
    ori 9, 9, 1000000000 & 0xffff
    mulld 9, 7, 9
    sub 8, 8, 9
    .endm

    .macro add_boot_date
    ld 9, VVAR_BOOT_SECONDS(5)
    add 7, 7, 9
    .endm

    // Branches unless r3 is one of VDSO_CLOCKS, whose bit is then in r10.
    .macro check_clock otherwise
    cmplwi 3, VDSO_LAST_CLOCK
    bgt \otherwise
    li 10, 1
    slw 10, 10, 3
    andi. 9, 10, VDSO_CLOCKS
    beq \otherwise
    .endm

    .macro succeed
    li 3, 0
    crclr CR0_SO
    blr
    .endm

    .macro fall_back number
    li 0, \number
    sc
    blr
    .endm

    // Unwinders need this DWARF to cross a signal frame: GCC 12's libgcc aborts on one that it has to
    // recognise by the instructions. It comes first, for the sake of LINUX_SIGNAL_TRAMPOLINE.
    .text
    .cfi_startproc simple
    .cfi_signal_frame
    .cfi_return_column NIP_COLUMN
    describe CALLER_FRAME
    nop // unwinders look up the address before a return address
    .globl __kernel_sigtramp_rt64
    .type __kernel_sigtramp_rt64, @function
__kernel_sigtramp_rt64:
    addi 1, 1, CALLER_FRAME
    describe 0
    li 0, RT_SIGRETURN
    sc
    end __kernel_sigtramp_rt64

    function __kernel_clock_gettime
    check_clock 2f
    read_clock
    andi. 10, 10, VDSO_DATE_CLOCKS
    beq 1f
    add_boot_date
1:  std 7, 0(4)
    std 8, 8(4)
    succeed
2:  fall_back CLOCK_GETTIME
    end __kernel_clock_gettime

    function __kernel_clock_getres
    check_clock 2f
    cmpdi 4, 0
    beq 1f
    li 7, 0
    li 8, 1
    std 7, 0(4)
    std 8, 8(4)
1:  succeed
2:  fall_back CLOCK_GETRES
    end __kernel_clock_getres

    function __kernel_gettimeofday
    cmpdi 3, 0
    beq 1f
    read_clock
    add_boot_date
    lis 9, MICROSECOND_RECIPROCAL >> 16
    ori 9, 9, MICROSECOND_RECIPROCAL & 0xffff
    mulld 8, 8, 9
    srdi 8, 8, 38
    std 7, 0(3)
    std 8, 8(3)
1:  cmpdi 4, 0
    beq 2f
    li 7, 0
    std 7, 0(4)
2:  succeed
    end __kernel_gettimeofday

    function __kernel_time
    read_clock
    add_boot_date
    cmpdi 3, 0
    beq 1f
    std 7, 0(3)
1:  mr 3, 7
    crclr CR0_SO
    blr
    end __kernel_time

    function __kernel_getcpu
    mfspr 5, SPR_USER_SPRG3
    cmpdi 3, 0
    beq 1f
    clrldi 6, 5, 48
    stw 6, 0(3)
1:  cmpdi 4, 0
    beq 2f
    extrdi 6, 5, 16, 32
    stw 6, 0(4)
2:  succeed
    end __kernel_getcpu

    function __kernel_get_tbfreq
    find_data 5
    ld 3, VVAR_COUNTER_HZ(5)
    crclr CR0_SO
    blr
    end __kernel_get_tbfreq

    // The caches are coherent, so the barriers are all that new code needs.
    function __kernel_sync_dicache
    sync
    isync
    succeed
    end __kernel_sync_dicache
