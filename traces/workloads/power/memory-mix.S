// Usage: memory-mix [N]
// N times (default 50,000): loads and stores of each width on one line, which hit, and then on lines drawn
// at random from 64 MiB, which mostly miss the caches and the TLB.
#include "runtime.inc"

    .set FAR_SHIFT, 26
    .set LINE_SHIFT, 7

    .lcomm near, 128, 128

// r28 = the near line
function hits
label load_1
    lbz r3, 1(r28)
label load_2
    lhz r4, 2(r28)
label load_4
    lwz r5, 4(r28)
label load_8
    ld r6, 8(r28)
label load_16
    lvx v0, 0, r28
label load_misaligned
    lwz r7, 17(r28)
label store_1
    stb r3, 33(r28)
label store_2
    sth r4, 34(r28)
label store_4
    stw r5, 36(r28)
label store_8
    std r6, 40(r28)
    li r8, 48
label store_16
    stvx v0, r8, r28
    blr
end_function hits

// r25 = the multiplier, r26 = the random state, r27 = the far memory
.macro draw_line register
    mulld r26, r26, r25
    addi r26, r26, 1
    srdi \register, r26, 64 - (FAR_SHIFT - LINE_SHIFT)
    sldi \register, \register, LINE_SHIFT
    add \register, \register, r27
.endm

function misses
    draw_line r9
label load_far
    ld r3, 0(r9)
label load_same_line
    lwz r4, 8(r9)
    draw_line r10
label store_far
    std r3, 0(r10)
    blr
end_function misses

function _start
    begin 50000
    mr r30, r3
    li r4, 1
    sldi r4, r4, FAR_SHIFT
    map_memory
    mr r27, r3
    load32 r28, near
    load64 r25, RANDOM_MULTIPLIER
    li r26, 1
label loop
    bl hits
    bl misses
    addic. r30, r30, -1
    bne loop
    exit 0
end_function _start
