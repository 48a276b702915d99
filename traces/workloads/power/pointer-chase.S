// Usage: pointer-chase [BYTES [STEPS]]
// Links the 128-byte lines of BYTES of memory (default 1 MiB) into one shuffled cycle, and follows it for
// STEPS loads (default 1,000,000). Each load needs the one before, and `chase` has no other.
#include "runtime.inc"

    .set LINE_SHIFT, 7

// r3 = memory, r4 = lines. Each line points to itself, and Sattolo's shuffle then leaves a single cycle.
function link_lines
    mtctr r4
    mr r5, r3
1:  std r5, 0(r5)
    addi r5, r5, 1 << LINE_SHIFT
    bdnz 1b
    load64 r6, RANDOM_MULTIPLIER
    li r7, 1
2:  addic. r4, r4, -1
    beqlr
    mulld r7, r7, r6
    addi r7, r7, 1
    mulhdu r8, r7, r4 // a line below line r4
    sldi r8, r8, LINE_SHIFT
    sldi r9, r4, LINE_SHIFT
    ldx r10, r3, r8
    ldx r11, r3, r9
    stdx r10, r3, r9
    stdx r11, r3, r8
    b 2b
end_function link_lines

// r3 = a line, r4 = steps
function chase
    mtctr r4
label chase_load
    ld r3, 0(r3)
    bdnz chase_load
    blr
end_function chase

function _start
    begin 1048576
    srdi. r30, r3, LINE_SHIFT
    beq bad_argument
    ld r3, ARGUMENT_1(r31)
    cmpdi r3, 0
    beq 1f
    ld r3, ARGUMENT_2(r31)
1:  load32 r4, 1000000
    bl parse_count
    mr r29, r3
    sldi r4, r30, LINE_SHIFT
    map_memory
    mr r4, r30
    bl link_lines
    mr r4, r29
    bl chase
    exit 0
end_function _start
