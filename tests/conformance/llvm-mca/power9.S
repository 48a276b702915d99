// Runs the loop that LOOP names 100 times, for TRIPS iterations each. r3 and r4 point to arrays that fit the L1.
.macro loop_dependent_integer
    add 5, 5, 6
    xor 5, 5, 7
    sldi 5, 5, 1
    subf 5, 6, 5
.endm
.macro loop_independent_integer
    add 5, 5, 6
    xor 8, 8, 7
    addi 9, 9, 3
    subf 10, 6, 10
    add 11, 11, 7
    xor 12, 12, 6
    addi 14, 14, 5
    add 15, 15, 6
    xor 16, 16, 7
    addi 17, 17, 1
.endm
.macro loop_multiply
    mulld 5, 5, 6
    add 5, 5, 7
.endm
.macro loop_divide
    addi 5, 5, 1
    divdu 8, 5, 7
    add 9, 9, 8
.endm
.macro loop_float_chain
    fmul 1, 1, 2
    fadd 1, 1, 3
.endm
.macro loop_daxpy
    lfdu 0, 8(3)
    lfd 1, 8(4)
    fmadd 0, 0, 2, 1
    stfdu 0, 8(4)
.endm
.macro loop_loads
    ld 5, 0(3)
    ld 8, 8(3)
    ld 9, 0(4)
    ld 10, 8(4)
    ld 11, 16(3)
    ld 12, 16(4)
.endm
.macro loop_stores
    std 6, 0(3)
    std 6, 8(3)
    std 7, 16(3)
    std 7, 24(3)
    addi 3, 3, 32
.endm
.macro loop_copy
    lxvd2x 0, 0, 3
    stxvd2x 0, 0, 4
    addi 3, 3, 16
    addi 4, 4, 16
.endm
.macro loop_reduction
    lfdu 0, 8(3)
    fadd 1, 1, 0
.endm
.macro loop_mix
    lbzu 8, 1(3)
    xor 5, 5, 8
    mulld 5, 5, 6
    srdi 9, 5, 32
    stwu 9, 4(4)
.endm

.macro iteration
.Lagain:
    LOOP
    bdnz .Lagain
.endm

#ifdef ANALYSE
    iteration
#else
    .abiversion 2
    .lcomm source, 16384
    .lcomm target, 16384
    .globl _start
_start:
    li 31, 100
    li 6, 33
    li 7, 7
2:  lis 3, source@ha
    addi 3, 3, source@l
    lis 4, target@ha
    addi 4, 4, target@l
    li 0, TRIPS
    mtctr 0
    .p2align 7
    iteration
    addic. 31, 31, -1
    bne 2b
    li 3, 0
    li 0, 1
    sc
#endif
