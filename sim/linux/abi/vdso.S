// POWER's vDSO, which holds only the return from a signal handler. Unwinders need its DWARF to cross a
// signal frame: GCC 12's libgcc aborts on one that it has to recognise by the instructions.

#define CALLER_FRAME 128
#define GP_REGS 232
#define FP_REGS 616
#define VECTORS 896
#define NIP_COLUMN 67
#define RT_SIGRETURN 172
#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_expression 0x10
#define DW_OP_breg1 0x71
#define DW_OP_deref 0x06
#define TWO_BYTE_LEB(value) (((value) & 0x7f) | 0x80), ((value) >> 7)
#ifdef __BIG_ENDIAN__
#define LOW_WORD 4
#else
#define LOW_WORD 0
#endif

    .macro saved column, offset
    .cfi_escape DW_CFA_expression, \column, 3, DW_OP_breg1, TWO_BYTE_LEB(\offset)
    .endm

    .macro saved_range column, count, offset, size
    .if \count
    saved \column, \offset
    saved_range (\column+1), (\count-1), (\offset+\size), \size
    .endif
    .endm

    // The ucontext is `frame` bytes above r1.
    .macro describe frame
    .cfi_escape DW_CFA_def_cfa_expression, 4, DW_OP_breg1, TWO_BYTE_LEB(\frame+GP_REGS+8), DW_OP_deref
    saved 0, (\frame+GP_REGS)
    saved_range 2, 30, (\frame+GP_REGS+2*8), 8
    saved NIP_COLUMN, (\frame+GP_REGS+32*8)
    saved 65, (\frame+GP_REGS+36*8)                   // LR
    saved_range 70, 3, (\frame+GP_REGS+38*8+LOW_WORD), 0 // CR2 to CR4
    saved_range 46, 18, (\frame+FP_REGS+14*8), 8      // f14 to f31
    saved_range 97, 12, (\frame+VECTORS+20*16), 16    // v20 to v31
    .endm

    .text
    .cfi_startproc simple
    .cfi_signal_frame
    .cfi_return_column NIP_COLUMN
    describe CALLER_FRAME
    nop // unwinders look up the address before a return address
    addi 1, 1, CALLER_FRAME
    describe 0
    li 0, RT_SIGRETURN
    sc
    .cfi_endproc
