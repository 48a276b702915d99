// Usage: memory-mix-x86 [N]
// N times (default 50,000): loads and stores of each width on two lines, which hit, and then loads, stores
// and prefetches on lines drawn at random from 64 MiB, which mostly miss the caches and the TLB.
#include "runtime.inc"

    .set FAR_SHIFT, 26
    .set LINE_SHIFT, 6

    .local near
    .comm near, 128, 64

// r12 = the near lines
function hits
    push_frame
label load_1
    movzbl 1(%r12), %eax
label load_2
    movzwl 2(%r12), %ecx
label load_4
    mov 4(%r12), %edx
label load_8
    mov 8(%r12), %rsi
label load_16
    movdqa (%r12), %xmm0
label load_misaligned
    mov 62(%r12), %edi
label store_1
    mov %al, 33(%r12)
label store_2
    mov %cx, 34(%r12)
label store_4
    mov %edx, 36(%r12)
label store_8
    mov %rsi, 40(%r12)
label store_16
    movdqa %xmm0, 80(%r12)
label load_and_store
    addq $1, 96(%r12)
    pop_frame
    ret
end_function hits

// r13 = the far memory, r14 = the random state, r15 = the multiplier
.macro draw_line register
    imul %r15, %r14
    add $1, %r14
    mov %r14, \register
    shr $64 - (FAR_SHIFT - LINE_SHIFT), \register
    shl $LINE_SHIFT, \register
    add %r13, \register
.endm

function misses
    push_frame
    draw_line %rsi
label load_far
    mov (%rsi), %rax
label load_same_line
    mov 8(%rsi), %ecx
    draw_line %rdi
label store_far
    mov %rax, (%rdi)
    draw_line %rdx
label prefetch_far
    prefetcht0 (%rdx)
    pop_frame
    ret
end_function misses

function _start
    begin 50000
    mov %rax, %rbx
    mov $1 << FAR_SHIFT, %esi
    map_memory
    mov %rax, %r13
    mov $near, %r12d
    movabs $RANDOM_MULTIPLIER, %r15
    mov $1, %r14d
label loop
    call hits
    call misses
    sub $1, %rbx
    jnz loop
    exit 0
end_function _start
