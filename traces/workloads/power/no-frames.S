// Usage: no-frames [N]
// Makes these calls N times (default 100,000), with call frame information and a leaf that has no frame:
//   _start -> outer -> descend -> descend -> descend -> leaf
//                   -> leaf
#include "runtime.inc"

.macro work count
    .rept \count
    addi r29, r29, 1
    .endr
.endm

.macro enter bytes
    mflr r0
    std r0, LR_SLOT(r1)
    .cfi_offset lr, LR_SLOT
    stdu r1, -\bytes(r1)
    .cfi_def_cfa_offset \bytes
.endm

.macro leave bytes
    addi r1, r1, \bytes
    .cfi_def_cfa_offset 0
    ld r0, LR_SLOT(r1)
    mtlr r0
    .cfi_restore lr
    blr
.endm

function leaf
    .cfi_startproc
    work 12
    blr
    .cfi_endproc
end_function leaf

// r3 counts the levels.
function descend
    .cfi_startproc
    enter 32
    work 4
    addic. r3, r3, -1
    beq 1f
    bl descend
    b 2f
1:  bl leaf
2:  leave 32
    .cfi_endproc
end_function descend

function outer
    .cfi_startproc
    enter 80
    li r3, 3
    bl descend
    work 4
    bl leaf
    leave 80
    .cfi_endproc
end_function outer

function _start
    .cfi_startproc
    .cfi_undefined lr
    begin 100000
    mr r30, r3
label loop
    bl outer
    addic. r30, r30, -1
    bne loop
    exit 0
    .cfi_endproc
end_function _start
