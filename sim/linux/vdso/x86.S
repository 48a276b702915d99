// x86-64's vDSO. Its functions report as a system call does, with a negative errno.
#include "layout.h"

#define CLOCK_GETTIME 228
#define CLOCK_GETRES 229
#define CPU_BITS 12 // of TSC_AUX; the node is above them

    .macro function name
    .balign 16
    .globl __vdso_\name
    .type __vdso_\name, @function
    .weak \name
    .type \name, @function
__vdso_\name:
\name:
    .cfi_startproc
    .endm

    .macro end name
    .cfi_endproc
    .size __vdso_\name, . - \name
    .size \name, . - \name
    .endm

    // The time since boot: seconds in rdx and nanoseconds in rcx. Leaves [vvar]'s address in r8.
    .macro read_clock
    movabs $VVAR_ADDRESS, %r8
    rdtsc
    shl $32, %rdx
    or %rdx, %rax
    mov %rax, %rcx
    imul VVAR_TICK_NS(%r8), %rcx
    mulq VVAR_TICK_FRACTION(%r8)
    add %rdx, %rcx
    mov %rcx, %rax
    shr $9, %rax
    mulq VVAR_SECOND_RECIPROCAL(%r8)
    shr $11, %rdx
    imul $1000000000, %rdx, %rax
    sub %rax, %rcx
    .endm

    .macro unless_clock_in set, otherwise
    mov $\set, %eax
    bt %edi, %eax
    jnc \otherwise
    .endm

    .macro check_clock otherwise
    cmp $VDSO_LAST_CLOCK, %edi
    ja \otherwise
    unless_clock_in VDSO_CLOCKS, \otherwise
    .endm

    .macro succeed
    xor %eax, %eax
    ret
    .endm

    .macro fall_back number
    mov $\number, %eax
    syscall
    ret
    .endm

    .text
    function clock_gettime
    check_clock 2f
    read_clock
    unless_clock_in VDSO_DATE_CLOCKS, 1f
    add VVAR_BOOT_SECONDS(%r8), %rdx
1:  mov %rdx, (%rsi)
    mov %rcx, 8(%rsi)
    succeed
2:  fall_back CLOCK_GETTIME
    end clock_gettime

    function clock_getres
    check_clock 2f
    test %rsi, %rsi
    jz 1f
    movq $0, (%rsi)
    movq $1, 8(%rsi)
1:  succeed
2:  fall_back CLOCK_GETRES
    end clock_getres

    function gettimeofday
    test %rdi, %rdi
    jz 1f
    read_clock
    add VVAR_BOOT_SECONDS(%r8), %rdx
    imul $MICROSECOND_RECIPROCAL, %rcx, %rcx
    shr $38, %rcx
    mov %rdx, (%rdi)
    mov %rcx, 8(%rdi)
1:  test %rsi, %rsi
    jz 2f
    movq $0, (%rsi)
2:  succeed
    end gettimeofday

    function time
    read_clock
    add VVAR_BOOT_SECONDS(%r8), %rdx
    test %rdi, %rdi
    jz 1f
    mov %rdx, (%rdi)
1:  mov %rdx, %rax
    ret
    end time

    function getcpu
    rdtscp
    test %rdi, %rdi
    jz 1f
    mov %ecx, %eax
    and $(1 << CPU_BITS) - 1, %eax
    mov %eax, (%rdi)
1:  test %rsi, %rsi
    jz 2f
    shr $CPU_BITS, %ecx
    mov %ecx, (%rsi)
2:  succeed
    end getcpu
