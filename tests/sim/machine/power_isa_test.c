// What differs between POWER chips for a program, and the instructions that need the kernel.
#include "tests/support/pmusim.h"

#include <signal.h>
#include <string.h>

static void compile(const char *flags, const char *body)
{
    write_file("body.c", body);
    shell_ok("powerpc64le-linux-gnu-gcc -O2 -D_GNU_SOURCE -include stdio.h %s body.c -lm -o program", flags);
}

// From Linux's cputable, without transactional memory, and with AltiVec on POWER5+.
static const char *const features[] = {"dc080000 0",        "dc026040 0",        "dc007442 0",
                                       "dc0065c2 20000000", "dc0065c2 20000000", "dc0065c2 be000000",
                                       "dc0065c2 bef00000", "dc0065c2 bef60000"};

TEST(each_chip_has_its_own_hwcap_and_the_routines_that_glibc_picks_for_it_work)
{
    compile("-include sys/auxv.h",
            "int main(void) { printf(\"%lx %lx\", getauxval(AT_HWCAP), getauxval(AT_HWCAP2)); }");
    shell_ok("powerpc64le-linux-gnu-gcc -O2 \"$SOURCE\"/tests/conformance/guests/strings.c -o strings");
    const char *expected = shell_ok("qemu-ppc64le -L /usr/powerpc64le-linux-gnu strings");
    for (int32_t cpu = 0; cpu < COUNT_OF(features); cpu++) {
        ck_assert_str_eq(shell_ok("pmusim run --cpu %s -- ./program", power_cpus[cpu]), features[cpu]);
        struct shell_result result = shell("pmusim run --cpu %s -- ./strings", power_cpus[cpu]);
        ck_assert_str_eq(result.out, expected);
        ck_assert_str_eq(result.err, "");
    }
}

TEST(a_newer_instruction_names_the_cpu_that_has_it)
{
    assemble_power("nine", ".machine power9; li r3,7; li r4,4; modud r3,r3,r4; li r0,1; sc");
    assemble_power("ten", ".machine power10; pli r3,1<<32|5; li r0,1; sc");
    struct shell_result result = shell("pmusim run -- ./nine");
    ck_assert_int_eq(result.status, 3);
    assert_contains(result.err, "--cpu power9");
    ck_assert_str_eq(shell("pmusim run --cpu power9 -- ./nine").err, "");
    assert_refused("--cpu power10", "run -- ./ten");
    assert_refused("paddi", "run --cpu power9 -- ./ten");
    ck_assert_int_eq(shell("pmusim run --cpu power10 -- ./ten").status, 5);
}

TEST_EACH(a_program_that_tries_newer_instructions_learns_which_the_chip_has, 3)
{
    compile("-static -Wa,-mpower10 -include signal.h",
            "static volatile int missing;"
            "void skip(int signal, siginfo_t *info, void *context) {"
            "  ((ucontext_t *)context)->uc_mcontext.gp_regs[32] += 4; missing = 1; }\n"
            "#define TRY(text) missing = 0; asm volatile(\".machine power10;\" text ::: \"r7\"); "
            "printf(\"%d\", !missing)\n"
            "int main(void) {"
            "  sigaction(SIGILL, &(struct sigaction){.sa_sigaction = skip, .sa_flags = SA_SIGINFO}, 0);"
            "  TRY(\"popcntw 7,7\"); TRY(\"brw 7,7\"); TRY(\"darn 7,1\"); TRY(\"setb 7,0\"); TRY(\"modud "
            "7,1,1\"); }");
    struct shell_result result = shell("pmusim record -c 503 --cpu power%d -- ./program", 8 + _i);
    ck_assert_str_eq(result.out, shell_ok("qemu-ppc64le -cpu power%d program", 8 + _i));
    ck_assert_str_eq(result.out, ((const char *[]){"10000", "10111", "11111"})[_i]);
    ck_assert_int_eq(strstr(result.err, "got SIGILL") != NULL, _i < 2);
}

TEST(a_prefixed_instruction_is_one_instruction_to_counters_samples_and_branch_stacks)
{
    // The second word of the paddi would read as a load, and that of the pld as a floating-point one.
    assemble_power("loop",
                   ".machine power10; li r5,10000; mtctr r5; b top; .balign 64; .type top,@function;"
                   "top: paddi r6,r6,1,0; pld r7,top@pcrel; xxspltiw vs0,1; bdnz top; .size top,.-top");
    struct symbol top = find_symbol("loop", "top");
    ck_assert_uint_eq(top.size, 28);
    json_t *counts = pmusim_json("stat", "--cpu power10 -e instructions:u -- ./loop");
    assert_near(number_at(counts, "counts.0.value"), 40000 + 6, 4);
    struct recording recording = pmusim_record("--cpu power10 -e instructions:u -c 1001 -j any,u -- ./loop");
    uint32_t offsets = 0;
    FOR_EACH_SAMPLE (each, recording) {
        if (!is_in(top, each->sample.ip))
            continue;
        offsets |= 1U << (each->sample.ip - top.address);
        ck_assert_uint_eq(each->sample.branches[0].from, top.address + 24);
        ck_assert_uint_eq(each->sample.branches[0].to, top.address);
    }
    ck_assert_uint_ne(offsets & 0x00010101, 0);
    ck_assert_uint_eq(offsets & ~0x01010101U, 0);
}

static const struct {
    const char *body;
    int32_t status;
} endings[] = {
    // A prefix may not be the last word of 64 bytes, and a relative address has no base.
    {"b 1f; .balign 64; .space 60; 1: .long 0x06000000, 0x38600001", 128 + SIGBUS},
    {".balign 8; .long 0x06100000, 0x38610001", 128 + SIGILL},
    // scv gives -EBADF, and sc then EBADF.
    {"li r0,6; li r3,-1; scv 0; mr r14,r3; li r0,6; li r3,-1; sc; sub r3,r3,r14; li r0,1; scv 0", 18},
    {"scv 1", 128 + SIGILL},
    // The priority starts at 3. A program can set 1 to 4.
    {"mfspr r4,898; or r1,r1,r1; or r3,r3,r3; mfspr r3,896; srdi r3,r3,47; srdi r4,r4,18; add r3,r3,r4; li "
     "r0,1; sc",
     19},
    {"lis r4,0x10; mtspr 898,r4; lis r4,0x18; mtspr 898,r4; mfspr r3,898; srdi r3,r3,18; li r0,1; sc", 4},
    {"li r3,-1; mtspr 13,r3; mfspr r3,13; mfspr r4,136; add r3,r3,r4; mfspr r3,808; li r0,1; sc", 1},
    {"mfspr r3,309", 128 + SIGILL},
};

TEST_EACH(instructions_that_involve_the_kernel_end_as_on_linux, COUNT_OF(endings))
{
    char body[256];
    snprintf(body, sizeof(body), ".machine power10; %s", endings[_i].body);
    assemble_power("program", body);
    ck_assert_int_eq(shell("pmusim run --cpu power10 -- ./program").status, endings[_i].status);
}

TEST(darn_follows_the_seed)
{
    compile("-mcpu=power9", "int main(void) { long a = __builtin_darn(), b = __builtin_darn(), c;"
                            "asm volatile(\"darn %0,0\" : \"=r\"(c));"
                            "printf(\"%lx\", a); return a == b || c >> 32 || !c; }");
    const char *first = shell_ok("pmusim run --cpu power9 --seed 1 -- ./program");
    ck_assert_str_eq(shell_ok("pmusim run --cpu power9 --seed 1 -- ./program"), first);
    ck_assert_str_ne(shell_ok("pmusim run --cpu power9 --seed 2 -- ./program"), first);
}

TEST(an_enabled_exception_reaches_its_handler_with_its_code_address_and_status)
{
    compile("-include fenv.h -include signal.h -include sys/prctl.h",
            "extern char division[]; volatile double zero;"
            "void handle(int signal, siginfo_t *info, void *opaque) {"
            "  mcontext_t *saved = &((ucontext_t *)opaque)->uc_mcontext; long status;"
            "  __builtin_memcpy(&status, &saved->fp_regs[32], 8);"
            "  printf(\"%d %d %lx\\n\", info->si_code, info->si_addr == division, status);"
            "  saved->fp_regs[32] = 0; }"
            "int main(void) { int before, after; double result;"
            "  sigaction(SIGFPE, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO}, 0);"
            "  prctl(PR_GET_FPEXC, &before); feenableexcept(FE_DIVBYZERO); prctl(PR_GET_FPEXC, &after);"
            "  asm volatile(\"division: fdiv %0,%1,%2\" : \"=d\"(result) : \"d\"(1.0), \"d\"(zero));"
            "  printf(\"%d %d %g\\n\", before, after, result); }");
    ck_assert_str_eq(shell_ok("pmusim record -c 503 -- ./program"), "3 1 c4000010\n0 3 inf\n");
}
