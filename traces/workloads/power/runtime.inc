// What the POWER workloads have in place of libc. They are linked below 2 GB and need no TOC.
#include "../common.inc"

    .abiversion 2
    .set SYS_EXIT, 1
    .set SYS_WRITE, 4
    .set SYS_GETPPID, 64
    .set SYS_MMAP, 90
    .set FRAME_SIZE, 32
    .set LR_SLOT, 16
    .set ARGUMENT_1, 16 // from the first stack pointer
    .set ARGUMENT_2, 24

// 2 instructions, for a number or an address below 2 GB.
.macro load32 register, value
    lis \register, (\value)@h
    ori \register, \register, (\value)@l
.endm

.macro load64 register, value
    lis \register, (\value)@highest
    ori \register, \register, (\value)@higher
    sldi \register, \register, 32
    oris \register, \register, (\value)@high
    ori \register, \register, (\value)@l
.endm

// Puts the first argument, or the default, in r3 and the first stack pointer in r31, and ends the chain of
// frames. 7 instructions and those of parse_count.
.macro begin default
    mr r31, r1
    li r0, 0
    stdu r0, -FRAME_SIZE(r1)
    ld r3, ARGUMENT_1(r31)
    load32 r4, \default
    bl parse_count
.endm

// 3 instructions.
.macro exit status
    li r3, \status
    li r0, SYS_EXIT
    sc
.endm

.macro push_frame
    mflr r0
    std r0, LR_SLOT(r1)
    stdu r1, -FRAME_SIZE(r1)
.endm

.macro pop_frame
    addi r1, r1, FRAME_SIZE
    ld r0, LR_SLOT(r1)
    mtlr r0
.endm

// Maps r4 bytes of zeros and leaves their address in r3.
.macro map_memory
    li r3, 0
    li r5, PROT_READ_WRITE
    li r6, MAP_PRIVATE_ANONYMOUS
    li r7, -1
    li r8, 0
    li r0, SYS_MMAP
    sc
    bso bad_argument
.endm

// Returns the number that r3 points to (7 instructions and 8 for each digit) or, for NULL, r4 (3 instructions).
function parse_count
    mr. r5, r3
    mr r3, r4
    beqlr
    li r3, 0
    lbz r6, 0(r5)
1:  addi r6, r6, -'0'
    cmpldi r6, 9
    bgt bad_argument
    mulli r3, r3, 10
    add r3, r3, r6
    lbzu r6, 1(r5)
    cmpdi r6, 0
    bne 1b
    cmpdi r3, 0
    bgtlr
label bad_argument
    li r3, 2
    load32 r4, .Lbad_argument
    li r5, BAD_ARGUMENT_LENGTH
    li r0, SYS_WRITE
    sc
    exit STATUS_BAD_ARGUMENT
end_function parse_count
