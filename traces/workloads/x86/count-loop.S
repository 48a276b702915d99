// Usage: count-loop-x86 [N]
// Executes a known number of instructions, the last syscall included:
//   4 (begin) + parse_count + 2 (set-up) + 4 N + 3 (exit)
// That is 4 N + 16 + 9 D for an argument of D digits, and 4,000,012 without one (N = 1,000,000).
#include "runtime.inc"

function _start
    begin 1000000
    xor %ecx, %ecx
    xor %edx, %edx
label loop
    add $1, %rcx
    add $3, %rdx
    sub $1, %rax
    jnz loop
    exit 0
end_function _start
