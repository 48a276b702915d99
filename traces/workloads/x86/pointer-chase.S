// Usage: pointer-chase-x86 [BYTES [STEPS]]
// Links the 64-byte lines of BYTES of memory (default 1 MiB) into one shuffled cycle, and follows it for
// STEPS loads (default 1,000,000). Each load needs the one before, and the loop in `chase` has no other.
#include "runtime.inc"

    .set LINE_SHIFT, 6

// rdi = memory, rsi = lines. Each line points to itself, and Sattolo's shuffle then leaves a single cycle.
function link_lines
    push_frame
    mov %rsi, %rcx
    mov %rdi, %rax
1:  mov %rax, (%rax)
    add $1 << LINE_SHIFT, %rax
    sub $1, %rcx
    jnz 1b
    movabs $RANDOM_MULTIPLIER, %r8
    mov $1, %r9d
2:  sub $1, %rsi
    jz 3f
    imul %r8, %r9
    add $1, %r9
    mov %r9, %rax
    mul %rsi // rdx = a line below line rsi
    shl $LINE_SHIFT, %rdx
    mov %rsi, %rcx
    shl $LINE_SHIFT, %rcx
    mov (%rdi, %rdx), %r10
    mov (%rdi, %rcx), %r11
    mov %r10, (%rdi, %rcx)
    mov %r11, (%rdi, %rdx)
    jmp 2b
3:  pop_frame
    ret
end_function link_lines

// rdi = a line, rsi = steps
function chase
    push_frame
label chase_load
    mov (%rdi), %rdi
    sub $1, %rsi
    jnz chase_load
    pop_frame
    ret
end_function chase

function _start
    begin 1048576
    shr $LINE_SHIFT, %rax
    jz bad_argument
    mov %rax, %rbx
    mov ARGUMENT_1(%rsp), %rdi
    test %rdi, %rdi
    jz 1f
    mov ARGUMENT_2(%rsp), %rdi
1:  mov $1000000, %eax
    call parse_count
    mov %rax, %r12
    mov %rbx, %rsi
    shl $LINE_SHIFT, %rsi
    map_memory
    mov %rax, %rdi
    mov %rbx, %rsi
    call link_lines
    mov %r12, %rsi
    call chase
    exit 0
end_function _start
