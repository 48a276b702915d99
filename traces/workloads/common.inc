// Assembler macros for the workloads of both ISAs.

// Without this the linker records the name of a temporary object file, and no two builds are alike.
    .file "workload"
    .section .note.GNU-stack, "", @progbits
    .text

.macro function name
    .p2align 4
    .globl \name
    .type \name, @function
\name:
.endm

.macro end_function name
    .size \name, . - \name
.endm

// Names an instruction. perf passes over hidden labels, so its function stays whole in a report.
.macro label name
    .globl \name
    .hidden \name
\name:
.endm

    .pushsection .rodata
.Lbad_argument:
    .ascii "arguments must be decimal numbers above 0, and sizes must fit in memory\n"
    .set BAD_ARGUMENT_LENGTH, . - .Lbad_argument
    .popsection

    .set STATUS_BAD_ARGUMENT, 2
    .set PROT_READ_WRITE, 0x3
    .set MAP_PRIVATE_ANONYMOUS, 0x22
    .set RANDOM_MULTIPLIER, 6364136223846793005 // Knuth's 64-bit linear congruential generator
