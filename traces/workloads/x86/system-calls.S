// Usage: system-calls-x86 [N]
// Calls getppid N times (default 10,000), with some 100 instructions of work before each call.
#include "runtime.inc"

function work
    push_frame
    mov $32, %ecx
1:  xor %rcx, %r12
    sub $1, %ecx
    jnz 1b
    pop_frame
    ret
end_function work

function ask_kernel
    push_frame
    mov $SYS_GETPPID, %eax
    syscall
    pop_frame
    ret
end_function ask_kernel

function _start
    begin 10000
    mov %rax, %rbx
label loop
    call work
    call ask_kernel
    sub $1, %rbx
    jnz loop
    exit 0
end_function _start
