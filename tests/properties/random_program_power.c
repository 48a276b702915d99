// r30 points to `data`, r29 counts the main loop, r31 points to `far`, and r3 to r6 are scratch.
#include "tests/properties/random_program.h"
#include "tests/support/pmusim.h"

// clang-format off
static const char *const registers[] = {"r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21", NULL};
static const char *const conditions[] = {"eq", "ne", "lt", "ge", "gt", "le", NULL};

static const char *const straight[] = {
    "add @r,@r,@r", "subf. @r,@r,@r", "addc @r,@r,@r", "adde @r,@r,@r", "addi @r,@r,@i", "xor @r,@r,@r",
    "mr @r,@r", "rldicl @r,@r,@s,0", "rlwimi @r,@r,@s,@s,@s", "sradi @r,@r,@s", "popcntd @r,@r",
    "mulld @r,@r,@r", "mulhdu @r,@r,@r", "ori r3,@r,1; divdu @r,@r,r3",
    "cmpd cr@f,@r,@r", "crxor @s,@s,@s", "mfcr @r", "isel @r,@r,@r,@s",
    "ld @r,@o(r30)", "lwz @r,@u(r30)", "lha @r,@u(r30)", "lbz @r,@u(r30)",
    "std @r,@o(r30)", "stw @r,@u(r30)", "stb @r,@u(r30)",
    "mr r3,r30; stdu @r,@o(r3); ld @r,0(r3)",
    "andi. r3,@r,DATA_BYTES - 8; ldx @r,r30,r3",
    "andi. r3,@r,DATA_BYTES - 8; stdx @r,r30,r3",
    "clrldi r3,@r,45; lbzx r4,r31,r3; add @r,@r,r4",
    "clrldi r3,@r,45; stbx @r,r31,r3",
    "clrldi r3,@r,45; dcbt r31,r3",
    "lfd f8,@o(r30); fcfid f@f,f8", "stfd f@f,@o(r30)", "fadd f@f,f@f,f@f", "fmul f@f,f@f,f@f",
    "fmadd f@f,f@f,f@f,f@f", "fdiv f@f,f@f,f@f", "fcmpu cr@f,f@f,f@f",
    "li r3,@o; lvx v0,r30,r3; vaddudm v1,v1,v0; li r3,@o; stvx v1,r30,r3",
    "li r3,@u; lxvd2x vs34,r30,r3; li r3,@u; stxvd2x vs34,r30,r3",
    "lwsync", "isync",
    NULL,
};

static const char *const branching[] = {
    "cmpd @r,@r; b@c @L; @B @L:",
    "andi. r3,@r,1; beq @Lelse; @B b @L; @Lelse: @B @L:",
    "b@c cr@f,@L; @S @L:",
    "li r3,@n; mtctr r3; @L: @S bdnz @L",
    ("load32 r3,@Leven; load32 r4,@Lodd; andi. r5,@r,1; isel r3,r3,r4,2; mtctr r3; bctr; nop;"
     "@Leven: @S b @L; @Lodd: @S @L:"),
    NULL,
};

static const char *const calling[] = {
    "bl @F",
    "cmpd @r,@r; b@cl @F",
    "load32 r3,@F; load32 r4,@F; cmpd @r,@r; isel r3,r3,r4,0; mtctr r3; bctrl",
    NULL,
};

// A system call may change CR and XER.
#define AFTER_SYSTEM_CALL "; mtcr @r; addic r3,@r,0"

static const char *const unsteady[] = {
    "addi r3,r30,@o; @L: ldarx r4,0,r3; add r4,r4,@r; stdcx. r4,0,r3; bne @L",
    "addi r3,r30,@o; @L: lwarx r4,0,r3; mullw r4,r4,@r; addi r4,r4,@i; stwcx. r4,0,r3; bne @L; isync",
    "li r0,SYS_GETPPID; sc" AFTER_SYSTEM_CALL,
    "li r3,-1; li r0,SYS_WRITE; mr r4,r30; li r5,1; sc; add @r,@r,r3" AFTER_SYSTEM_CALL,
    NULL,
};

const struct program_language power_language = {
    .assemble = assemble_power,
    .registers = {registers},
    .conditions = conditions,
    .straight = straight,
    .branching = branching,
    .calling = calling,
    .unsteady = unsteady,
    .function = "push_frame; @B pop_frame; blr",
    .leaf = "@S cmpd @r,@r; b@clr; @S blr",
    .main = "load32 r30,data; load32 r31,far; li r0,0; stdu r0,-FRAME_SIZE(r1); mtcr r0; mtxer r0\n"
            ".irp n,14,15,16,17,18,19,20,21\n ld \\n,8*\\n(r30)\n .endr\n"
            ".irp n,0,1,2,3,4,5,6,7\n lfd \\n,8*\\n(r30); fcfid \\n,\\n\n .endr\n"
            "li r29,30; @L: @B bl function1; @B addic. r29,r29,-1; bne @L\n"
            "label report\n"
            ".irp n,14,15,16,17,18,19,20,21\n std \\n,DATA_BYTES+8*\\n(r30)\n .endr\n"
            ".irp n,0,1,2,3,4,5,6,7\n stfd \\n,DATA_BYTES+8*\\n(r30)\n .endr\n"
            "mfcr r3; addze r3,r3; load64 r6,RANDOM_MULTIPLIER; li r4,(letters - data) / 8; mtctr r4\n"
            "1: ld r4,0(r30); addi r30,r30,8; xor r3,r3,r4; mulld r3,r3,r6; rotldi r3,r3,29; bdnz 1b\n"
            "li r5,16; mtctr r5; addi r6,r30,-1\n"
            "2: andi. r4,r3,15; addi r4,r4,'a'; stbu r4,1(r6); srdi r3,r3,4; bdnz 2b\n"
            "li r3,1; mr r4,r30; li r0,SYS_WRITE; sc",
};
// clang-format on
