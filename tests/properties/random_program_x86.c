// rbx points to `data`, rbp chains the frames, r15 counts the main loop, and rax, rcx, rdx, rsi and rdi are
// scratch. Flags are read only straight after an instruction that defines them all.
#include "tests/properties/random_program.h"
#include "tests/support/pmusim.h"

// clang-format off
static const char *const registers[] = {"%r8", "%r9", "%r10", "%r12", "%r13", "%r14", NULL};
static const char *const low_halves[] = {"%r8d", "%r9d", "%r10d", "%r12d", "%r13d", "%r14d", NULL};
static const char *const low_bytes[] = {"%r8b", "%r9b", "%r10b", "%r12b", "%r13b", "%r14b", NULL};
static const char *const conditions[] = {"e", "ne", "l", "ge", "a", "be", "s", "o", "p", "c", NULL};

static const char *const straight[] = {
    "add @r,@r", "sub @e,@e", "add $@i,@r", "xor @r,@r", "mov @r,@r", "not @r", "lea @i(@r,@r,4),@r",
    "rol $@s,@r", "sar $@s,@e", "shld $@s,@r,@r", "bswap @r", "xchg @b,@b",
    "imul @r,@r", "mov @r,%rax; mul @r; add %rdx,@r",
    "mov @r,%rcx; or $1,%rcx; mov @r,%rax; xor %edx,%edx; div %rcx; add %rdx,@r",
    "add @r,@r; mov @o(%rbx),@r; adc @r,@r",
    "cmp @r,@r; mov @r,@u(%rbx); set@c @b",
    "sub @r,@u(%rbx); inc @r; cmov@c @r,@r",
    "mov @u(%rbx),@r", "movzbl @u(%rbx),@e", "add @u(%rbx),@e", "mov @r,@o(%rbx)", "mov @b,@u(%rbx)",
    "mov @e,%eax; and $DATA_BYTES - 8,%eax; xor (%rbx,%rax),@r",
    "mov @e,%eax; and $DATA_BYTES - 8,%eax; add @r,(%rbx,%rax)",
    "mov @e,%eax; and $0x7ffff,%eax; add far(%rax),@b",
    "mov @e,%eax; and $0x7ffff,%eax; mov @b,far(%rax)",
    "push @r; pushq @o(%rbx); pop @r; popq @o(%rbx)",
    "lock xadd @r,@o(%rbx)", "mov @o(%rbx),%rax; lock cmpxchg @r,@o(%rbx); add %rax,@r",
    "lea @u(%rbx),%rsi; lea @u(%rbx),%rdi; mov $@n,%ecx; rep movsb",
    "lea @u(%rbx),%rdi; mov @r,%rax; mov $@n,%ecx; rep stosw",
    "cvtsi2sd @r,%xmm@f", "movsd %xmm@f,@o(%rbx)", "addsd %xmm@f,%xmm@f", "mulsd %xmm@f,%xmm@f",
    "divsd %xmm@f,%xmm@f", "ucomisd %xmm@f,%xmm@f; set@c @b",
    "movdqu @u(%rbx),%xmm8; paddq @o(%rbx),%xmm8; movdqu %xmm8,@u(%rbx)",
    "fildl @u(%rbx); fimull @u(%rbx); fstpl @o(%rbx)",
    "mfence",
    NULL,
};

static const char *const branching[] = {
    "cmp @r,@r; j@c @L; @B @L:",
    "test $1,@b; jz @Lelse; @B jmp @L; @Lelse: @B @L:",
    "push $@n; @L: @S decq (%rsp); jnz @L; pop %rax",
    ("mov $@Leven,%eax; mov $@Lodd,%ecx; test $1,@b; cmovnz %ecx,%eax; jmp *%rax;"
     "@Leven: @S jmp @L; @Lodd: @S @L:"),
    NULL,
};

static const char *const calling[] = {
    "call @F",
    "mov $@F,%eax; mov $@F,%ecx; cmp @r,@r; cmov@c %ecx,%eax; call *%rax",
    NULL,
};

static const char *const unsteady[] = {
    "mov $SYS_GETPPID,%eax; cmp @r,@r; syscall; set@c @b",
    "mov $-1,%edi; mov %rbx,%rsi; mov $1,%edx; mov $SYS_WRITE,%eax; syscall; add %rax,@r",
    NULL,
};

const struct program_language x86_language = {
    .assemble = assemble_x86,
    .registers = {registers, low_halves, low_bytes},
    .conditions = conditions,
    .straight = straight,
    .branching = branching,
    .calling = calling,
    .unsteady = unsteady,
    .function = "push_frame; @B pop_frame; ret",
    .leaf = "@S ret",
    .main = "mov $data,%ebx; xor %ebp,%ebp\n"
            ".irp n,8,9,10,12,13,14\n mov 8*\\n(%rbx),%r\\n\n .endr\n"
            ".irp n,0,1,2,3,4,5,6,7\n cvtsi2sdq 8*\\n(%rbx),%xmm\\n\n .endr\n"
            "mov $30,%r15d; @L: @B call function1; @B dec %r15d; jnz @L\n"
            "label report\n"
            ".irp n,8,9,10,12,13,14\n mov %r\\n,saved+8*\\n\n .endr\n"
            ".irp n,0,1,2,3,4,5,6,7\n movsd %xmm\\n,saved+8*\\n\n .endr\n"
            "xor %eax,%eax; mov $RANDOM_MULTIPLIER,%rdx\n"
            "1: xor (%rbx),%rax; imul %rdx,%rax; rol $29,%rax; add $8,%rbx; cmp $letters,%rbx; jne 1b\n"
            "xor %edx,%edx\n"
            "2: mov %eax,%ecx; and $15,%ecx; add $'a',%ecx; mov %cl,(%rbx,%rdx); shr $4,%rax; inc %edx\n"
            "cmp $16,%edx; jne 2b\n"
            "mov $1,%edi; mov %rbx,%rsi; mov $SYS_WRITE,%eax; syscall",
};
// clang-format on
