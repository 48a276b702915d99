// The kernels for 64-bit POWER. CTR counts down, r3 points at a page of words, r4 is 7, r5 points at itself, r10 and
// r11 are the arguments, and the floating-point registers hold numbers near 1. Only volatile registers are used.
#define LINE_SIZE 128

.macro LOOP_BACK
    bdnz 1b
.endm

.macro RETURN
    blr
.endm

.macro CALL_NEST depth
    mflr r12
    addi r6, r3, 2304
    bl nest + 32 * (192 - \depth)
    mtlr r12
.endm

#include "traces/probes/kernel.inc"

    .machine power10
    .globl enter_kernel
    .type enter_kernel, @function
#if _CALL_ELF == 2
    .abiversion 2
enter_kernel:
#else
    .pushsection .opd, "aw"
    .balign 8
enter_kernel:
    .quad .Lenter_kernel, .TOC.@tocbase, 0
    .popsection
.Lenter_kernel:
#endif
    mflr r0
    std r0, 16(r1)
    stdu r1, -128(r1)
    mtlr r3
    mtctr r4
    mr r12, r4
    mr r3, r5
    mr r10, r6
    mr r11, r7
    // 1.0000000001
    li r4, 0x3ff
    sldi r4, r4, 52
    oris r4, r4, 0x6
    ori r4, r4, 0xdf38
    std r4, 112(r1)
    .irp r, 0,1,2,3,4,5,6,7,8,9,10,11,12,13
    lfd \r, 112(r1)
    .endr
    li r4, 7
    addi r5, r3, 2048
    .irp r, r6, r7, r8, r9
    li \r, 12345
    .endr
    blrl
    addi r1, r1, 128
    ld r0, 16(r1)
    mtlr r0
    blr

// One chain, where \d is \s; and then many operations that share their source.
.macro OPERATION name, source, body, needs, targets:vararg
    .irp s, \source
    .irp d, \source
    REPEAT "latency/\name", 48, 1, "\body", \needs
    .endr
    BEGIN "throughput/\name", 96, 96, \needs
    .rept 24
    .irp d, \targets
    \body
    .endr
    .endr
    END
    .endr
.endm

.macro INTEGER name, body, needs=0
    OPERATION "\name", 6, "\body", \needs, 7, 8, 9, 10
.endm

// For floating-point and vector registers alike.
.macro VECTOR name, body, needs=0
    OPERATION "\name", 0, "\body", \needs, 1, 2, 3, 4
.endm

// The clock, and the test for a neighbour on another of the core's threads.
    REPEAT gauge/additions, 100, 1, "add r6, r6, r4"
    REPEAT gauge/nops, 239, 1, "nop"

    REPEAT width/nop, 119, 1, "nop"
    REPEAT width/mixed, 12, 8, "add r6, r4, r4; ld r7, 0(r3); fmr f0, f13; nop; xor r8, r4, r4; ld r9, 8(r3); nop; nop"
    REPEAT width/short, 1, 3, "nop; nop"

    INTEGER fixed, "add \d, \s, r4"
    INTEGER shift, "rotldi \d, \s, 3"
    INTEGER select, "isel \d, \s, r4, 0", NEEDS_POWER7
    INTEGER bit_count, "cntlzd \d, \s"
    INTEGER multiply, "mulld \d, \s, r4"
    INTEGER bit_gather, "bpermd \d, \s, r4", NEEDS_POWER7
    REPEAT latency/move, 24, 3, "mr r7, r6; mulld r7, r7, r4; mr r6, r7"
    REPEAT latency/special, 24, 2, "mtocrf 0x80, r6; mfocrf r6, 0x80"
    OPERATION condition, 0, "crand \d, \s, \s", 0, 4, 20, 24, 28

    .irp bits, 8,16,32,48,64
    REPEAT latency/divide/\bits, 12, 4, "li r7, -1; clrldi r7, r7, 64 - \bits; or r6, r6, r7; divdu r6, r6, r4"
    REPEAT throughput/divide/\bits, 12, 3, "li r7, -1; clrldi r7, r7, 64 - \bits; divdu r6, r7, r4"
    .endr
    .irp bits, 8,16,32
    REPEAT latency/divide_word/\bits, 12, 4, "li r7, -1; clrldi r7, r7, 64 - \bits; or r6, r6, r7; divwu r6, r6, r4"
    REPEAT throughput/divide_word/\bits, 12, 3, "li r7, -1; clrldi r7, r7, 64 - \bits; divwu r6, r7, r4"
    .endr

    VECTOR floating, "fadd \d, \s, f13"
    VECTOR float_multiply, "fmul \d, \s, f13"
    VECTOR float_multiply_add, "fmadd \d, \s, f13, f13"
    VECTOR float_compare, "xsmaxdp \d, \s, 13", NEEDS_POWER7
    VECTOR float_convert, "frsp \d, \s"
    VECTOR float_divide, "fdiv \d, \s, f13"
    // An addition keeps the operand from settling at 1, whose root a chip may find sooner.
    REPEAT latency/square_root, 24, 2, "fsqrt f0, f0; fadd f0, f0, f13"
    REPEAT throughput/square_root, 48, 1, "fsqrt f0, f13"
    REPEAT latency/divide_single, 24, 2, "frsp f1, f13; fdivs f0, f0, f1"
    REPEAT throughput/divide_single, 24, 2, "frsp f1, f13; fdivs f0, f1, f1"
    REPEAT latency/square_root_single, 24, 2, "fadds f0, f0, f13; fsqrts f0, f0"
    REPEAT throughput/square_root_single, 24, 2, "frsp f1, f13; fsqrts f0, f1"
    VECTOR vector, "vadduwm \d, \s, v13", NEEDS_POWER7
    VECTOR permute, "vperm \d, \s, v13, v13", NEEDS_POWER7
    VECTOR vector_complex, "vmuleuh \d, \s, v13", NEEDS_POWER7
    VECTOR crypto, "vcipher \d, \s, v13", NEEDS_POWER8
    REPEAT latency/quad, 12, 3, "xxlor 33, 13, 13; xscvdpqp v1, v1; xsaddqp v0, v0, v1", NEEDS_POWER9
    REPEAT latency/quad_divide, 12, 4, "xxlor 33, 13, 13; xscvdpqp v1, v1; xsaddqp v0, v0, v1; xssqrtqp v0, v0", NEEDS_POWER9
    REPEAT latency/vector_round_trip, 24, 2, "mtvsrd 0, r6; mfvsrd r6, 0", NEEDS_POWER8
    REPEAT throughput/to_vector, 60, 1, "mtvsrd 0, r4", NEEDS_POWER8
    REPEAT throughput/from_vector, 60, 1, "mfvsrd r6, 13", NEEDS_POWER8

    REPEAT latency/load, 48, 1, "ld r5, 0(r5)"
    REPEAT latency/indexed_load, 48, 1, "ldx r5, r5, r10"
    REPEAT latency/line_crossing, 16, 3, "and r6, r6, r10; add r6, r6, r3; ld r6, 124(r6)"
    REPEAT latency/vector_load, 24, 2, "lfd f0, 0(r5); mfvsrd r5, 0", NEEDS_POWER8

.macro ACCESSES name, start, body
    BEGIN "throughput/\name", 64, 64
    .set at, \start
    .rept 64
    \body
    .set at, at + 8
    .endr
    END
.endm

    ACCESSES load, 0, "ld r6, at(r3)"
    ACCESSES vector_load, 0, "lfd f0, at(r3)"
    ACCESSES store, 1024, "std r4, at(r3)"
    ACCESSES vector_store, 1024, "stfd f13, at(r3)"
    ACCESSES load_and_store, 0, "ld r6, at(r3); ld r7, at + 512(r3); std r4, at + 1024(r3)"

    REPEAT forward/same, 8, 3, "std r6, 1024(r3); ld r6, 1024(r3); add r6, r6, r4"
    REPEAT forward/part, 8, 3, "std r6, 1024(r3); lhz r6, 1026(r3); add r6, r6, r4"
    REPEAT forward/vector, 8, 3, "stfd f0, 1024(r3); lfd f0, 1024(r3); fadd f0, f0, f13"
    REPEAT forward/wider, 8, 2, "stw r6, 1024(r3); ld r6, 1024(r3)"

    REPEAT fence/full, 8, 1, "sync"
    REPEAT fence/load, 8, 1, "isync"
    REPEAT fence/store, 8, 1, "lwsync"
    REPEAT fence/atomic, 8, 2, "ldarx r6, 0, r5; stdcx. r6, 0, r5"

    REPEAT branch/not_taken, 16, 2, "cmpdi r4, 0; beq 9f"
    REPEAT branch/taken, 16, 1, "b 2f; .balign 32; 2:"

    QUEUE_SIZES "ld r10, 0(r10)", "ld r11, 0(r11)", "nop", "std r4, 1024(r3)"
    OVERLAPS fixed, "li r6, 0", "add r6, r6, r4; mulld r6, r6, r4; xor r6, r6, r4; srdi r6, r6, 1"
    OVERLAPS vector, "fmr f0, f13", "fadd f0, f0, f13; fsub f0, f0, f13; fadd f0, f0, f13; fsub f0, f0, f13"

// Each level keeps its return address in the page, above r6.
    RETURN_DEPTHS
    .balign 128
nest:
    .set at, 0
    .rept 191
    mflr r0
    std r0, at(r6)
    bl 2f
    ld r0, at(r6)
    mtlr r0
    blr
    .set at, at + 8
    .balign 32
2:
    .endr
    blr

// The first argument is where to start, so that one body serves for every size of code. r12 counts down.
    DESCRIBE gauge/code, 1, 1
    .balign 4096
1:  .rept 256 * 1024 / 4
    nop
    .endr
9:  addic. r12, r12, -1
    beqlr
    bctr
0:  mtctr r10
    bctr

// Enables the event whose descriptor is the first argument. Two instructions later come three laps of a loop.
.macro SKID name
    DESCRIBE "skid/\name", 1, 2048
    .balign 128
0:  li r0, 54
    mr r3, r10
    mr r4, r11
    li r5, 0
    sc
    li r6, 3
    mtctr r6
1:
.endm

    SKID chain
    .rept 2047
    add r6, r6, r4
    .endr
    END

// Links of two lengths, so that the mean skid grows with every cycle of delay.
    SKID mixed
    .rept 511
    TOSS
    .if coin & 0x10000
    mulld r6, r6, r4
    .else
    add r6, r6, r4
    .endif
    nop; nop; nop
    .endr
    add r6, r6, r4
    nop; nop
    END

#include "loops-power.inc"
