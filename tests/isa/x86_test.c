// What the sweep against the host cannot check: results that are a Zen's alone, CPUID, and what Linux keeps.
#include "isa/x86/fpu.h"
#include "tests/isa/guest.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <string.h>

// Each result was measured on a Zen 3. xmm0, xmm1 and rbx start out the same for all.
static const struct {
    const char *source;
    uint64_t low, high; // xmm0
} zen_results[] = {
    {"rcpps xmm0,xmm0", 0x7fc000013eaaa800, 0x7fc0000241200000},
    {"rsqrtps xmm0,xmm0", 0x7fc000013f13c800, 0x7fc00002404a6800},
    {"rsqrtps xmm0,xmm1", 0x3ea1e8007fc00c08, 0x7f8000007fc01010},
    {"dpps xmm0,xmm1,0xff", 0x7fc00c087fc00c08, 0x7fc00c087fc00c08},
    {"dpps xmm0,xmm1,0xe7", 0x7fc000017fc00001, 0x000000007fc00001},
    {"extrq xmm0,12,20", 0x404, 0x0000000000000000},
    {"insertq xmm0,xmm1,12,20", 0x7fc00001c0800000, 0x0000000000000000},
    {"sha1rnds4 xmm0,xmm1,2", 0xde94dc93c156ef4a, 0x75485c56a9dd37ef},
    {"sha1msg2 xmm0,xmm1", 0x0000181280804048, 0x00002024f9d9999a},
    {"sha256rnds2 xmm0,xmm1", 0x1b5dfd8ecf1970ee, 0xf442292cd124b434},
    {"sha256msg2 xmm0,xmm1", 0x7fc07fd04a55c01c, 0xafcdc00995ec05dd},
    {"vinsertf128 ymm0,ymm0,xmm1,1; vaesenc ymm0,ymm0,ymm0; vextractf128 xmm0,ymm0,1", 0x435b538330594c14,
     0xcc8f1eaf8beda09c},
    {"fldpi; fsin; fstp tbyte ptr [rbx+32]; movups xmm0,[rbx+32]", 0x8000000000000000, 0x000000000000bfbf},
};

TEST(what_differs_between_makers_is_as_on_a_zen)
{
    char source[4096] = "";
    for (int32_t index = 0; index < COUNT_OF(zen_results); index++)
        snprintf(source + strlen(source), sizeof(source) - strlen(source),
                 "movups xmm0,[rbx]; movups xmm1,[rbx+16]; %s; syscall\n", zen_results[index].source);
    const uint32_t operands[] = {0x40400000, 0x7fc00001, 0x3dcccccd, 0x7fc00002,
                                 0x7fc00c08, 0x41200000, 0x7fc01010, 0x007fffff};
    struct executor *executor = open_assembly(ISA_X86_64, source);
    memory_write(executor_memory(executor), DATA, operands, sizeof(operands));
    executor_set(executor, 3, DATA);
    for (int32_t index = 0; index < COUNT_OF(zen_results); index++) {
        struct batch batch;
        struct xsave_area area;
        uint64_t result[2];
        executor_skip(executor, 100, &batch);
        ck_assert_int_eq(batch.stop, STOP_SYSTEM);
        executor_set(executor, REGISTER_PC, batch.records[0].address + batch.records[0].decoded.length);
        executor_get_xsave(executor, (uint8_t *)&area);
        memcpy(result, area.xmm[0], sizeof(result));
        ck_assert_msg(result[0] == zen_results[index].low && result[1] == zen_results[index].high,
                      "%s gives %lx %lx", zen_results[index].source, result[0], result[1]);
    }
    executor_close(executor);
}

TEST(registers_fare_as_on_the_host_in_signals_threads_and_system_calls)
{
    compile_guest(ISA_X86_64, "guests/x86_state.c", "-lm");
    ck_assert_str_eq(shell_ok("pmusim record --cpu zen3 -c 1000 -- ./guest"), shell_ok("./guest"));
}

TEST(cpuid_describes_the_chosen_chip_and_random_numbers_follow_the_seed)
{
    compile_guest(ISA_X86_64, "guests/x86_state.c", "-lm");
    const char *zen2 = shell_ok("pmusim run --cpu zen2 -- ./guest machine");
    assert_contains(zen2,
                    "v3 1 v4 0 vaes 0\nfamily 17 l2 524288 hwcap2 2 xcr0 7 cpu 0\ngs 42 ready 2 differ 1\n");
    const char *zen4 = shell_ok("pmusim run --cpu zen4 -- ./guest machine");
    assert_contains(zen4, "v3 1 v4 0 vaes 1\nfamily 19 l2 1048576 ");
    ck_assert_str_eq(strstr(zen2, "random"), strstr(zen4, "random"));
    ck_assert_str_ne(zen4, shell_ok("pmusim run --cpu zen4 --seed 7 -- ./guest machine"));
}

TEST(an_instruction_that_the_host_or_the_chip_lacks_is_refused_by_name)
{
    write_file(
        "a.c",
        "int main(void) { __asm__(\"vaesenc %ymm0, %ymm0, %ymm0; shlx %eax, %eax, %eax\"); return 0; }");
    shell_ok("gcc -static a.c && pmusim run --cpu zen3 -- ./a.out");
    assert_contains(shell("pmusim run --cpu zen2 -- ./a.out").err, "vaesenc");
    assert_contains(shell("GLIBC_TUNABLES=glibc.cpu.hwcaps=-BMI2 pmusim run --cpu zen3 -- ./a.out").err,
                    "lacks BMI2");
}

#define SET_AC "pushfq; or dword ptr [rsp],0x40000; popfq; "

// The refused instruction is the last. Each access has been made before, when it could be a quick one.
static const struct {
    const char *source;
    uint32_t count;
} unaligned_accesses[] = {
    {"mov eax,[rbx+2]; " SET_AC "mov eax,[rbx+4]; mov ax,[rbx+2]; mov eax,[rbx+2]", 6},
    {"mov [rbx+4],rax; " SET_AC "mov [rbx+8],rax; mov [rbx+1],al; mov [rbx+4],rax", 6},
    {"movups xmm0,[rbx+8]; " SET_AC "movups xmm0,[rbx+16]; movups xmm0,[rbx+8]", 5},
    {"fld tbyte ptr [rbx+2]; " SET_AC "fld tbyte ptr [rbx+16]; fld tbyte ptr [rbx+2]", 5},
    {SET_AC "pushfw; popfw; mov ax,[rbx+1]", 5},
    {"pushfq; " SET_AC "popfq; mov eax,[rbx+2]; " SET_AC "mov eax,[rbx+2]", 9},
};

TEST_EACH(an_unaligned_access_is_refused_while_it_may_trap, COUNT_OF(unaligned_accesses))
{
    for (uint32_t skips = 0; skips < 2; skips++) {
        struct batch batch;
        struct executor *executor = open_assembly(ISA_X86_64, unaligned_accesses[_i].source);
        executor_set(executor, 3, DATA);
        executor_set(executor, 4, DATA + DATA_SIZE);
        if (skips)
            executor_skip(executor, 100, &batch);
        else
            executor_run(executor, 100, PRIVILEGE_USER, &batch);
        ck_assert_int_eq(batch.stop, STOP_REFUSED);
        assert_contains(batch.refusal, "unaligned access");
        ck_assert_uint_eq(batch.count, unaligned_accesses[_i].count);
        executor_close(executor);
    }
}

TEST(the_flags_that_a_signal_handler_leaves_take_effect)
{
    write_file(
        "a.c",
        "#include <signal.h>\n"
        "static void set(int number, siginfo_t *info, void *context)\n"
        "{ ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] |= FLAG; }\n"
        "int main(void) {\n"
        "    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = set, .sa_flags = SA_SIGINFO}, 0);\n"
        "    __asm__(\"int3; mov 1(%rsp), %eax\");\n"
        "}\n");
    shell_ok("gcc -D_GNU_SOURCE -DFLAG=0x100 a.c -o step && gcc -D_GNU_SOURCE -DFLAG=0x40000 a.c -o align");
    assert_contains(shell("pmusim run -- ./step").err, "single-stepping is not simulated");
    assert_contains(shell("pmusim run -- ./align").err, "(main+");
    assert_contains(shell("pmusim run -- ./align").err, "an unaligned access");
}

TEST(new_instructions_and_old_conditions_have_their_usual_names)
{
    static const char *const texts[][2] = {
        {"\xc4\xe2\x75\xdc\xc2", "vaesenc ymm0, ymm1, ymm2"},
        {"\xf3\x0f\xc7\xf8", "rdpid rax"},
        {"\xf3\x0f\x1e\xfa", "endbr64"},
        {"\x77\x10", "ja 0x1012"},
    };
    for (int32_t index = 0; index < COUNT_OF(texts); index++) {
        char text[64];
        size_t size = strlen(texts[index][0]);
        ck_assert_uint_eq(
            disassemble(ISA_X86_64, 0x1000, (const uint8_t *)texts[index][0], size, text, sizeof(text)),
            size);
        ck_assert_str_eq(text, texts[index][1]);
    }
}
