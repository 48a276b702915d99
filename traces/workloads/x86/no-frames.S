// Usage: no-frames-x86 [N]
// Makes these calls N times (default 100,000), with no frame pointer and with call frame information:
//   _start -> outer -> descend -> descend -> descend -> leaf
//                   -> leaf
#include "runtime.inc"

.macro work count
    .rept \count
    add $1, %rbp
    .endr
.endm

.macro grow_stack bytes
    lea -(\bytes)(%rsp), %rsp
    .cfi_adjust_cfa_offset \bytes
.endm

function leaf
    .cfi_startproc
    work 12
    ret
    .cfi_endproc
end_function leaf

// edi counts the levels.
function descend
    .cfi_startproc
    grow_stack 24
    work 4
    sub $1, %edi
    jz 1f
    call descend
    jmp 2f
1:  call leaf
2:  grow_stack -24
    ret
    .cfi_endproc
end_function descend

function outer
    .cfi_startproc
    grow_stack 72
    mov $3, %edi
    call descend
    work 4
    call leaf
    grow_stack -72
    ret
    .cfi_endproc
end_function outer

function _start
    .cfi_startproc
    .cfi_undefined rip
    begin 100000
    mov %rax, %rbx
label loop
    call outer
    sub $1, %rbx
    jnz loop
    exit 0
    .cfi_endproc
end_function _start
