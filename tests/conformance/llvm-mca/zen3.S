// Runs the loop that LOOP names 100 times, for TRIPS iterations each. rsi and rdi point to arrays that fit the L1.
.macro loop_dependent_integer
    add %rbx, %rax
    xor %rbp, %rax
    shl $1, %rax
    sub %rbx, %rax
.endm
.macro loop_independent_integer
    add %rbx, %rax
    xor %rbp, %rdx
    add $3, %r8
    sub %rbx, %r9
    add %rbp, %r10
    xor %rbx, %r11
    add $5, %r12
    add %rbx, %r13
    xor %rbp, %r14
    add $1, %rsi
.endm
.macro loop_multiply
    imul %rbx, %rax
    add %rbp, %rax
.endm
.macro loop_divide
    mov %rcx, %rax
    xor %edx, %edx
    div %rbp
    add %rax, %r8
.endm
.macro loop_float_chain
    mulsd %xmm2, %xmm1
    addsd %xmm3, %xmm1
.endm
.macro loop_daxpy
    movsd (%rsi,%rcx,8), %xmm0
    mulsd %xmm2, %xmm0
    addsd (%rdi,%rcx,8), %xmm0
    movsd %xmm0, (%rdi,%rcx,8)
.endm
.macro loop_loads
    mov (%rsi), %rax
    mov 8(%rsi), %rdx
    mov (%rdi), %r8
    mov 8(%rdi), %r9
    mov 16(%rsi), %r10
    mov 16(%rdi), %r11
.endm
.macro loop_stores
    mov %rbx, (%rsi)
    mov %rbx, 8(%rsi)
    mov %rbp, 16(%rsi)
    mov %rbp, 24(%rsi)
    add $32, %rsi
.endm
.macro loop_copy
    movups (%rsi), %xmm0
    movups %xmm0, (%rdi)
    add $16, %rsi
    add $16, %rdi
.endm
.macro loop_reduction
    addsd (%rsi,%rcx,8), %xmm1
.endm
.macro loop_mix
    movzbl (%rsi,%rcx), %edx
    xor %rdx, %rax
    imul %rbx, %rax
    mov %rax, %r8
    shr $32, %r8
    mov %r8d, (%rdi,%rcx,4)
.endm

.macro iteration
.Lagain:
    LOOP
    sub $1, %rcx
    jnz .Lagain
.endm

#ifdef ANALYSE
    iteration
#else
    .lcomm source, 16384
    .lcomm target, 16384
    .globl _start
_start:
    mov $100, %r15d
    mov $33, %ebx
    mov $7, %ebp
2:  mov $source, %esi
    mov $target, %edi
    mov $TRIPS, %ecx
    .p2align 6
    iteration
    sub $1, %r15d
    jnz 2b
    xor %edi, %edi
    mov $60, %eax
    syscall
#endif
