// Usage: calls [N]
// Makes these calls N times (default 100,000), where => goes through CTR:
//   _start -> outer -> middle -> leaf
//                             => indirect_leaf
//                   => indirect_middle -> leaf
// As the ABI allows, the leaves have no frame and keep their return address in LR.
#include "runtime.inc"

.macro work count
    .rept \count
    addi r3, r3, 1
    .endr
.endm

.macro call_through_ctr target
    load32 r12, \target
    mtctr r12
    bctrl
.endm

function leaf
    work 12
    blr
end_function leaf

function indirect_leaf
    work 6
    blr
end_function indirect_leaf

function middle
    push_frame
    work 4
    bl leaf
    work 4
    call_through_ctr indirect_leaf
    pop_frame
    blr
end_function middle

function indirect_middle
    push_frame
    work 4
    bl leaf
    pop_frame
    blr
end_function indirect_middle

function outer
    push_frame
    work 4
    bl middle
    work 4
    call_through_ctr indirect_middle
    pop_frame
    blr
end_function outer

function _start
    begin 100000
    mr r30, r3
label loop
    bl outer
    addic. r30, r30, -1
    bne loop
    exit 0
end_function _start
