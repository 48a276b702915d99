// Usage: system-calls [N]
// Calls getppid N times (default 10,000), with some 100 instructions of work before each call.
#include "runtime.inc"

function work
    li r4, 32
    mtctr r4
1:  addi r29, r29, 7
    xor r28, r28, r29
    bdnz 1b
    blr
end_function work

function ask_kernel
    li r0, SYS_GETPPID
    sc
    blr
end_function ask_kernel

function _start
    begin 10000
    mr r30, r3
label loop
    bl work
    bl ask_kernel
    addic. r30, r30, -1
    bne loop
    exit 0
end_function _start
