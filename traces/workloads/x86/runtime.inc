// What the x86-64 workloads have in place of libc.
#include "../common.inc"

    .set SYS_WRITE, 1
    .set SYS_MMAP, 9
    .set SYS_EXIT, 60
    .set SYS_GETPPID, 110
    .set ARGUMENT_1, 16 // from the first stack pointer
    .set ARGUMENT_2, 24

// Puts the first argument, or the default, in rax, and ends the chain of frames. 4 instructions and those of
// parse_count.
.macro begin default
    xor %ebp, %ebp
    mov ARGUMENT_1(%rsp), %rdi
    mov $\default, %eax
    call parse_count
.endm

// 3 instructions.
.macro exit status
    mov $\status, %edi
    mov $SYS_EXIT, %eax
    syscall
.endm

.macro push_frame
    push %rbp
    mov %rsp, %rbp
.endm

.macro pop_frame
    pop %rbp
.endm

// Maps rsi bytes of zeros and leaves their address in rax.
.macro map_memory
    xor %edi, %edi
    mov $PROT_READ_WRITE, %edx
    mov $MAP_PRIVATE_ANONYMOUS, %r10d
    mov $-1, %r8
    xor %r9d, %r9d
    mov $SYS_MMAP, %eax
    syscall
    test %rax, %rax
    js bad_argument
.endm

// Returns the number that rdi points to (7 instructions and 9 for each digit) or, for NULL, rax (3 instructions).
function parse_count
    test %rdi, %rdi
    jz 2f
    xor %eax, %eax
    movzbl (%rdi), %ecx
1:  sub $'0', %ecx
    cmp $9, %ecx
    ja bad_argument
    imul $10, %rax
    add %rcx, %rax
    inc %rdi
    movzbl (%rdi), %ecx
    test %ecx, %ecx
    jnz 1b
    test %rax, %rax
    jle bad_argument
2:  ret
label bad_argument
    mov $2, %edi
    mov $.Lbad_argument, %esi
    mov $BAD_ARGUMENT_LENGTH, %edx
    mov $SYS_WRITE, %eax
    syscall
    exit STATUS_BAD_ARGUMENT
end_function parse_count
