// Usage: branch-forms [N]
// N times (default 2,000): takes every form of branch, then a run of 40 direct branches, a run of 21 returns
// and a branch that cannot be predicted. Every call returns. Exits with 1 if a branch goes the wrong way.
// A conditional absolute branch reaches only the first 32 KB of memory, so the program is linked there.
#include "runtime.inc"

    .set BO_WANTS_ZERO, 0x02
    .set BO_KEEPS_CTR, 0x04
    .set BO_WANTS_TRUE, 0x08
    .set BO_IGNORES_CR, 0x10
    .set BO_ALWAYS, 0x14
    .set TRUE_BIT, 2  // of CR, after `cmpd r1, r1`
    .set FALSE_BIT, 0
    .set SPR_TAR, 815

// Every BO: CTR and condition (0, 2, 8, 10), condition (4, 12), CTR (16, 18), neither (20).
#define EVERY_BO 0, 2, 4, 8, 10, 12, 16, 18, 20
#define EVERY_BO_THAT_KEEPS_CTR 4, 12, 20

// Emits a branch, with CTR and the CR bit chosen so that it is taken, or so that it is not.
.macro branch taken, mnemonic, bo, target
    .if (\bo & BO_KEEPS_CTR) == 0
    .if (\bo & BO_WANTS_ZERO) / BO_WANTS_ZERO != \taken
    li r0, 2
    .else
    li r0, 1
    .endif
    mtctr r0
    .endif
    .if \bo & BO_IGNORES_CR
    .set bit, 0
    .elseif (\bo & BO_WANTS_TRUE) / BO_WANTS_TRUE != \taken
    .set bit, FALSE_BIT
    .else
    .set bit, TRUE_BIT
    .endif
    .ifb \target
    \mnemonic \bo, bit
    .else
    \mnemonic \bo, bit, \target
    .endif
.endm

.macro aim register, target
    load32 r12, \target
    .ifc \register, tar
    mtspr SPR_TAR, r12
    .else
    mt\register r12
    .endif
.endm

.macro jump_both_ways instruction:vararg
    \instruction 2f
    b wrong_way
1:  b 3f
2:  \instruction 1b
    b wrong_way
3:
.endm

// r29 counts the calls that should have arrived, less those that did.
.macro checked_call instruction:vararg
    addi r29, r29, 1
    \instruction
.endm

.macro call_both_ways instruction:vararg
    checked_call \instruction callee_above
    checked_call \instruction callee_below
.endm

.macro register_calls register, bo
    .irp callee, callee_above, callee_below
    aim \register, \callee
    checked_call branch 1, bc\register\()l, \bo
    .endr
.endm

.macro register_jumps register, bo
    aim \register, 2f
    branch 1, bc\register, \bo
    b wrong_way
1:  b 3f
2:  aim \register, 1b
    branch 1, bc\register, \bo
    b wrong_way
3:
.endm

function wrong_way
    exit 1
end_function wrong_way

function callee_below
    addi r29, r29, -1
    blr
end_function callee_below

function direct_jumps
    jump_both_ways b
    jump_both_ways ba
    .irp bo, EVERY_BO
    jump_both_ways branch 1, bc, \bo,
    jump_both_ways branch 1, bca, \bo,
    .endr
    blr
end_function direct_jumps

function direct_calls
    push_frame
    call_both_ways bl
    call_both_ways bla
    .irp bo, EVERY_BO
    call_both_ways branch 1, bcl, \bo,
    call_both_ways branch 1, bcla, \bo,
    .endr
    pop_frame
    blr
end_function direct_calls

function indirect_jumps
    .irp bo, EVERY_BO_THAT_KEEPS_CTR
    register_jumps ctr, \bo
    .endr
    .irp bo, EVERY_BO
    register_jumps tar, \bo
    .endr
    blr
end_function indirect_jumps

function indirect_calls
    push_frame
    .irp bo, EVERY_BO_THAT_KEEPS_CTR
    register_calls ctr, \bo
    .endr
    .irp bo, EVERY_BO
    register_calls lr, \bo
    register_calls tar, \bo
    .endr
    pop_frame
    blr
end_function indirect_calls

    .irp bo, EVERY_BO
function return_with_bo_\bo
    branch 1, bclr, \bo
    b wrong_way
end_function return_with_bo_\bo
    .endr

function returns
    push_frame
    .irp bo, EVERY_BO
    bl return_with_bo_\bo
    .endr
    pop_frame
    blr
end_function returns

function not_taken
    push_frame
    aim lr, wrong_way
    aim tar, wrong_way
    .irp bo, EVERY_BO
    .if \bo != BO_ALWAYS
    branch 0, bc, \bo, wrong_way
    branch 0, bca, \bo, wrong_way
    branch 0, bclr, \bo
    branch 0, bctar, \bo
    .endif
    .endr
    aim ctr, wrong_way
    branch 0, bcctr, 4
    branch 0, bcctr, 12
    pop_frame
    blr
end_function not_taken

function run_of_jumps
    .rept 40
    b 1f
    nop
1:
    .endr
    blr
end_function run_of_jumps

// r3 = how many more times to call itself
function run_of_returns
    push_frame
    addic. r3, r3, -1
    blt 1f
    bl run_of_returns
1:  pop_frame
    blr
end_function run_of_returns

// r27 = the multiplier, r28 = the random state
function unpredictable
    mulld r28, r28, r27
    addic. r28, r28, 1
    bge 1f
    nop
1:  blr
end_function unpredictable

function callee_above
    addi r29, r29, -1
    blr
end_function callee_above

function _start
    begin 2000
    mr r30, r3
    li r29, 0
    li r28, 1
    load64 r27, RANDOM_MULTIPLIER
label loop
    cmpd r1, r1
    bl direct_jumps
    bl direct_calls
    bl indirect_jumps
    bl indirect_calls
    bl returns
    bl not_taken
    bl run_of_jumps
    li r3, 20
    bl run_of_returns
    bl unpredictable
    cmpdi r29, 0
    bne wrong_way
    addic. r30, r30, -1
    bne loop
    exit 0
end_function _start
