// Usage: uneven-calls [N]
// Calls getppid N times (default 10,000), after 1 to 32 passes of a loop, drawn at random, so that no
// sampling period can keep step with the calls. Each pass loads from another line of 4 KiB.
#include "runtime.inc"

    .set PASS_BITS, 5
    .set LINE_SHIFT, 7

    .lcomm lines, (1 << PASS_BITS) << LINE_SHIFT, 1 << LINE_SHIFT

// r27 = the multiplier, r28 = the random state
function work
    mulld r28, r28, r27
    addi r28, r28, 1
    srdi r4, r28, 64 - PASS_BITS
    addi r4, r4, 1
    mtctr r4
    load32 r5, lines
1:  ld r6, 0(r5)
    addi r5, r5, 1 << LINE_SHIFT
    addi r29, r29, 7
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
    li r28, 1
    load64 r27, RANDOM_MULTIPLIER
label loop
    bl work
    bl ask_kernel
    addic. r30, r30, -1
    bne loop
    exit 0
end_function _start
