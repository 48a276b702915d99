// Usage: calls-x86 [N]
// Makes these calls N times (default 100,000), where => goes through a register:
//   _start -> outer -> middle -> leaf
//                             => indirect_leaf
//                   => indirect_middle -> leaf
// The leaves have frames too, since a walk by frame pointer would otherwise miss their callers.
#include "runtime.inc"

.macro work count
    .rept \count
    add $1, %rax
    .endr
.endm

.macro call_through_register target
    mov $\target, %ecx
    call *%rcx
.endm

function leaf
    push_frame
    work 12
    pop_frame
    ret
end_function leaf

function indirect_leaf
    push_frame
    work 6
    pop_frame
    ret
end_function indirect_leaf

function middle
    push_frame
    work 4
    call leaf
    work 4
    call_through_register indirect_leaf
    pop_frame
    ret
end_function middle

function indirect_middle
    push_frame
    work 4
    call leaf
    pop_frame
    ret
end_function indirect_middle

function outer
    push_frame
    work 4
    call middle
    work 4
    call_through_register indirect_middle
    pop_frame
    ret
end_function outer

function _start
    begin 100000
    mov %rax, %rbx
label loop
    call outer
    sub $1, %rbx
    jnz loop
    exit 0
end_function _start
