// Usage: two-tasks [N]
// Forks. Parent and child each make N calls (default 10,000) to a function of their own, and the parent
// then waits for the child.
#include "runtime.inc"

    .set SYS_FORK, 2
    .set SYS_WAIT4, 114

.macro task name
function \name\()_work
    .rept 12
    addi r29, r29, 1
    .endr
    blr
end_function \name\()_work

function \name
    push_frame
1:  bl \name\()_work
    addic. r30, r30, -1
    bne 1b
    pop_frame
    blr
end_function \name
.endm

    task parent
    task child

function _start
    begin 10000
    mr r30, r3
    li r0, SYS_FORK
    sc
    cmpdi r3, 0
    bne 1f
    bl child
    exit 0
1:  bl parent
    li r3, -1
    li r4, 0
    li r5, 0
    li r6, 0
    li r0, SYS_WAIT4
    sc
    exit 0
end_function _start
