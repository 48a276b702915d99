// Usage: count-loop [N]
// Executes a known number of instructions, the last sc included:
//   7 (begin) + parse_count + 3 (set-up) + 4 N + 3 (exit)
// That is 4 N + 20 + 8 D for an argument of D digits, and 4,000,016 without one (N = 1,000,000).
#include "runtime.inc"

function _start
    begin 1000000
    mtctr r3
    li r4, 0
    li r5, 0
label loop
    addi r4, r4, 1
    addi r5, r5, 3
    xor r6, r4, r5
    bdnz loop
    exit 0
end_function _start
