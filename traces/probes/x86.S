// The kernels for x86-64. r15 counts down, rsi points at itself, r14 points at a page of words, rcx is 7, r12 and
// r13 are the arguments, and the vector registers hold numbers near 1.
#define LINE_SIZE 64

.macro LOOP_BACK
    sub $1, %r15
    jnz 1b
.endm

.macro RETURN
    ret
.endm

.macro CALL_NEST depth
    call nest + 32 * (192 - \depth)
.endm

#include "traces/probes/kernel.inc"

    .globl enter_kernel
enter_kernel:
    .irp r, rbx, rbp, r12, r13, r14, r15
    push %\r
    .endr
    mov %rdi, %rbp
    mov %rsi, %r15
    mov %rdx, %r14
    mov %rcx, %r12
    mov %r8, %r13
    lea 2048(%r14), %rsi
    mov seven(%rip), %ecx // a renamer might fold a small constant into the additions that are our clock
    .irp r, eax, edx, ebx, edi, r8d, r9d, r10d, r11d
    mov $12345, %\r
    .endr
    movsd near_one(%rip), %xmm15
    movss near_one_single(%rip), %xmm14
    .irp r, 0,1,2,3,4,5,6,7,8,9,10,11,12,13
    movaps %xmm15, %xmm\r
    .endr
    call *%rbp
    .irp r, r15, r14, r13, r12, rbp, rbx
    pop %\r
    .endr
    ret

    .pushsection .rodata
    .balign 8
near_one: .double 1.0000000001
near_one_single: .float 1.0000001
seven: .long 7
    .popsection

// One chain through \d, and then many side by side.
.macro INTEGER name, body, needs=0
    .irp d, %r8
    REPEAT "latency/\name", 48, 1, "\body", \needs
    .endr
    BEGIN "throughput/\name", 60, 60, \needs
    .rept 6
    .irp d, %r8, %r9, %r10, %r11, %r12, %r13, %rbx, %rdi, %rax, %rdx
    \body
    .endr
    .endr
    END
.endm

.macro VECTOR_THROUGHPUT name, body, needs=0
    BEGIN "throughput/\name", 60, 60, \needs
    .rept 5
    .irp d, 0,1,2,3,4,5,6,7,8,9,10,11
    \body
    .endr
    .endr
    END
.endm

.macro VECTOR name, body, needs=0
    .irp d, 0
    REPEAT "latency/\name", 48, 1, "\body", \needs
    .endr
    VECTOR_THROUGHPUT "\name", "\body", \needs
.endm

// The clock, and the test for a neighbour on the core's other thread.
    REPEAT gauge/additions, 100, 1, "add %rcx, %r8"
    REPEAT gauge/nops, 238, 1, "nop"

    REPEAT width/nop, 119, 1, "nop"
    REPEAT width/mixed, 12, 8, "add %rcx, %r8; mov (%r14), %r9; paddd %xmm15, %xmm0; nop; xor %rcx, %r10; pxor %xmm15, %xmm1; mov %rcx, %r11; nop"
    REPEAT width/short, 1, 4, "nop; nop"
    .irp n, 10,14,18
    REPEAT block/\n, 1, \n, ".fill \n - 2, 1, 0x90"
    .endr

    INTEGER fixed, "add %rcx, \d"
    INTEGER shift, "rol $3, \d"
    INTEGER double_shift, "shld $3, %rcx, \d"
    INTEGER address, "lea 8(\d, %rcx), \d"
    REPEAT latency/scaled_address, 48, 1, "lea (%r8, %r8, 2), %r8"
    INTEGER select, "cmovb %rcx, \d"
    INTEGER bit_count, "popcnt \d, \d", NEEDS_POPCNT
    INTEGER bit_scan, "bsr \d, \d; or %rcx, \d"
    INTEGER multiply, "imul %rcx, \d"
    REPEAT latency/wide_multiply, 24, 2, "mov %rdx, %rax; mul %rcx"
    INTEGER bit_gather, "crc32 %rcx, \d", NEEDS_CRC32
    REPEAT latency/move, 24, 3, "mov %r8, %r9; imul %rcx, %r9; mov %r9, %r8"
    REPEAT latency/vector_move, 24, 3, "movaps %xmm0, %xmm1; mulsd %xmm15, %xmm1; movaps %xmm1, %xmm0"
    REPEAT throughput/zero, 60, 1, "xor %r8d, %r8d"

    .irp bits, 8,16,32,48,64
    REPEAT latency/divide/\bits, 12, 4, "movabs $(-1 >> (64 - \bits)), %r8; or %r8, %rax; xor %edx, %edx; div %rcx"
    REPEAT throughput/divide/\bits, 12, 3, "movabs $(-1 >> (64 - \bits)), %rax; xor %edx, %edx; div %rcx"
    .endr
    .irp bits, 8,16,32
    REPEAT latency/divide_word/\bits, 12, 3, "or $(-1 >> (64 - \bits)), %eax; xor %edx, %edx; div %ecx"
    REPEAT throughput/divide_word/\bits, 12, 3, "mov $(-1 >> (64 - \bits)), %eax; xor %edx, %edx; div %ecx"
    .endr

    VECTOR floating, "addsd %xmm15, %xmm\d"
    VECTOR float_multiply, "mulsd %xmm15, %xmm\d"
    VECTOR float_multiply_add, "vfmadd231sd %xmm15, %xmm15, %xmm\d", NEEDS_FMA
    VECTOR float_compare, "maxsd %xmm15, %xmm\d"
    VECTOR float_convert, "cvttps2dq %xmm\d, %xmm\d"
    VECTOR float_divide, "divsd %xmm15, %xmm\d"
    // An addition keeps the operand from settling at 1, whose root some chips find sooner.
    REPEAT latency/square_root, 24, 2, "sqrtsd %xmm0, %xmm0; addsd %xmm15, %xmm0"
    VECTOR_THROUGHPUT square_root, "sqrtsd %xmm15, %xmm\d"
    REPEAT latency/divide_single, 24, 2, "maxss %xmm14, %xmm0; divss %xmm14, %xmm0"
    VECTOR_THROUGHPUT divide_single, "movaps %xmm14, %xmm\d; divss %xmm14, %xmm\d"
    REPEAT latency/square_root_single, 24, 2, "addss %xmm14, %xmm0; sqrtss %xmm0, %xmm0"
    VECTOR_THROUGHPUT square_root_single, "sqrtss %xmm14, %xmm\d"
    VECTOR vector, "paddd %xmm15, %xmm\d"
    VECTOR permute, "pshufd $27, %xmm\d, %xmm\d"
    VECTOR vector_complex, "pmuludq %xmm15, %xmm\d"
    VECTOR crypto, "aesenc %xmm15, %xmm\d", NEEDS_AES
    BEGIN latency/cross_lane, 48, 48, NEEDS_AVX2
    .rept 48
    vpermq $27, %ymm0, %ymm0
    .endr
    LOOP_BACK
9:  vzeroupper
    ret
    REPEAT latency/vector_round_trip, 24, 2, "movq %r8, %xmm0; movq %xmm0, %r8"
    REPEAT latency/crossing, 24, 2, "cvtsi2sd %r8, %xmm0; cvttsd2si %xmm0, %r8"
    VECTOR_THROUGHPUT to_vector, "movq %rcx, %xmm\d"
    REPEAT throughput/from_vector, 30, 2, "movq %xmm15, %r8; movq %xmm15, %r9"

    REPEAT latency/load, 48, 1, "mov (%rsi), %rsi"
    REPEAT latency/indexed_load, 48, 1, "mov (%rsi, %r12, 8), %rsi" // scaled, as in most code
    REPEAT latency/line_crossing, 16, 3, "and %r12, %r8; add %r14, %r8; mov 60(%r8), %r8"
    REPEAT latency/vector_load, 24, 2, "movq (%rsi), %xmm0; movq %xmm0, %rsi"
    BEGIN throughput/load, 64, 64
    .set at, 0
    .rept 64
    mov at(%r14), %r8
    .set at, at + 8
    .endr
    END
    VECTOR_THROUGHPUT vector_load, "movsd 8*\d(%r14), %xmm\d"
    BEGIN throughput/store, 64, 64
    .set at, 1024
    .rept 64
    mov %rcx, at(%r14)
    .set at, at + 8
    .endr
    END
    VECTOR_THROUGHPUT vector_store, "movsd %xmm15, 1024+8*\d(%r14)"
    VECTOR_THROUGHPUT load_and_store, "mov 16*\d(%r14), %r8; mov 8+16*\d(%r14), %r9; mov %rcx, 1024+8*\d(%r14)"

// A core that renames memory forwards the first of these at no cost, but not a part of the word.
    REPEAT forward/same, 8, 3, "mov %r8, 1024(%r14); mov 1024(%r14), %r8; add %rcx, %r8"
    REPEAT forward/part, 8, 3, "mov %r8, 1024(%r14); movzwl 1026(%r14), %r8d; add %rcx, %r8"
    REPEAT forward/in_place, 8, 1, "add %rcx, 1024(%r14)"
    REPEAT forward/vector, 8, 3, "movsd %xmm0, 1024(%r14); movsd 1024(%r14), %xmm0; addsd %xmm15, %xmm0"
    REPEAT forward/wider, 8, 2, "mov %r8d, 1024(%r14); mov 1024(%r14), %r8"

    REPEAT fence/full, 8, 1, "mfence"
    REPEAT fence/load, 8, 1, "lfence"
    REPEAT fence/store, 8, 1, "sfence"
    REPEAT fence/pause, 8, 1, "pause"
    REPEAT fence/atomic, 8, 1, "lock add %rcx, 1024(%r14)"

    REPEAT branch/not_taken, 16, 2, "test %rcx, %rcx; jz 9f"
    REPEAT branch/taken, 16, 1, "jmp 2f; .balign 32; 2:"

    QUEUE_SIZES "mov (%r12), %r12", "mov (%r13), %r13", "nop", "mov %rcx, 1024(%r14)"
    OVERLAPS fixed, "xor %r8d, %r8d", "add %rcx, %r8; imul %rcx, %r8; xor %rcx, %r8; shr $1, %r8"
    OVERLAPS vector, "movaps %xmm15, %xmm0", "addsd %xmm15, %xmm0; subsd %xmm15, %xmm0; addsd %xmm15, %xmm0; subsd %xmm15, %xmm0"

    RETURN_DEPTHS
    .balign 64
nest:
    .rept 191
    call 2f
    ret
    .balign 32
2:
    .endr
    ret

// The first argument is where to start, so that one body serves for every size of code.
    DESCRIBE gauge/code, 1, 1
    .balign 4096
1:  .rept 256 * 1024 / 8
    .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
    .endr
9:  sub $1, %r15
    jz 2f
0:  jmp *%r12
2:  ret

// Enables the event whose descriptor is the first argument. Two instructions later come three laps of a loop whose
// instructions have four bytes each.
.macro SKID name
    DESCRIBE "skid/\name", 1, 2048
    .balign 64
0:  mov $16, %eax
    mov %r12, %rdi
    mov %r13, %rsi
    xor %edx, %edx
    syscall
    mov $3, %r15d
    nop
1:
.endm

    SKID chain
    .rept 2046
    lea (%r8, %r9), %r8
    .endr
    END

    SKID mixed
    .rept 1023
    TOSS
    .if coin & 0x10000
    imul %r9, %r8
    .else
    lea (%r8, %r9), %r8
    .endif
    .byte 0x0f, 0x1f, 0x40, 0
    .endr
    END

#include "loops-x86.inc"
