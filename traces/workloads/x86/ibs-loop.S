// Usage: ibs-loop-x86 [N]
// The loop whose IBS profile is given in Linux commit 0f4cd769c410, for N passes (default 2,000,000). A pass
// is 8 instructions, or 6 ops once both conditional branches are fused, and its two arms alternate.
#include "runtime.inc"

function _start
    begin 2000000
    mov %rax, %rdx
    xor %eax, %eax
    mov $2, %ecx
    cvtsi2sd %ecx, %xmm2
    xorpd %xmm0, %xmm0
    xorpd %xmm1, %xmm1
    .p2align 6
label loop_addsd
    addsd %xmm0, %xmm1
label loop_add
    add $1, %rax
label loop_cmp
    cmp %rdx, %rax
label loop_je
    je 1f
label loop_test
    test $1, %al
label loop_jne
    jne odd_sqrtsd
label even_movapd
    movapd %xmm2, %xmm0
label even_jmp
    jmp loop_addsd
label odd_sqrtsd
    sqrtsd %xmm2, %xmm0
label odd_jmp
    jmp loop_addsd
1:  exit 0
end_function _start
