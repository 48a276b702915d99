// Usage: branch-forms-x86 [N]
// Takes every form of branch, and makes a system call, N times (default 1,000) in each of two processes.
#include "runtime.inc"

    .set SYS_FORK, 57
    .set SYS_WAIT4, 61

function leaf
    ret
end_function leaf

function popping_leaf
    ret $8
end_function popping_leaf

function conditional_forms
    push_frame
    test $1, %bl
label fused_branch
    jz 1f
    nop
1:  mov $3, %ecx
2:  nop
    loop 2b
    jrcxz 3f
    nop
3:  cmp %rax, %rax
    nop
label long_branch
    {disp32} je 4f
    nop
4:  pop_frame
    ret
end_function conditional_forms

function jump_forms
    push_frame
    jmp 1f
    nop
1:  {disp32} jmp 2f
    nop
2:  lea 3f(%rip), %r9
    jmp *%r9
    nop
3:  notrack jmp *jump_target(%rip)
    nop
label after_jumps
    pop_frame
    ret
end_function jump_forms

function call_forms
    push_frame
    call leaf
    lea leaf(%rip), %rax
    call *%rax
    call *call_target(%rip)
    push %rax
    call popping_leaf
    mov $SYS_GETPPID, %eax
    syscall
    pop_frame
    ret
end_function call_forms

function _start
    begin 1000
    mov %rax, %rbx
    mov $SYS_FORK, %eax
    syscall
label loop
    call conditional_forms
    call jump_forms
    call call_forms
    sub $1, %rbx
    jnz loop
    mov $-1, %rdi
    xor %esi, %esi
    xor %edx, %edx
    xor %r10d, %r10d
    mov $SYS_WAIT4, %eax
    syscall
    exit 0
end_function _start

    .section .rodata
    .p2align 3
jump_target:
    .quad after_jumps
call_target:
    .quad leaf
