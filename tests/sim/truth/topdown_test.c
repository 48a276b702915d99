#include "tests/support/pmusim.h"

#define POWER_LOOP(text) "load32 r3, 4000; mtctr r3; 1:\n" text "\nbdnz 1b"
#define X86_LOOP(body) ".intel_syntax noprefix; mov r15d, 4000; 1:\n" body "\ndec r15; jnz 1b; .att_syntax"
#define CHASE(bytes) "--start-at chase --warmup 20000 -- $WORKLOADS/pointer-chase " #bytes " 40000"

// Each is bound by one cause. The caches are made small, so that the runs are short.
static const struct {
    const char *cause, *cpu, *body, *job;
} loops[] = {
    {"retiring", "power9", .body = POWER_LOOP(".rept 60; nop; .endr")},
    {"execution", "power9", .body = POWER_LOOP(".rept 8; mulld r4, r4, r4; .endr")},
    {"execution", "power7", .body = POWER_LOOP(".rept 8; fmul f1, f1, f1; .endr")},
    {"execution", "zen3", .body = X86_LOOP(".rept 16; add rax, rbx; .endr")},
    {"front_end", "power9", .body = POWER_LOOP(".rept 8; b 2f; nop; 2:\n.endr")},
    {"front_end", "zen3", .body = X86_LOOP(".rept 8; jmp 2f; .balign 64; 2:\n.endr")},
    {"bad_speculation", "power9",
     .body = "li r4, 1; " POWER_LOOP(
         "sldi r5, r4, 13; xor r4, r4, r5; srdi r5, r4, 7; xor r4, r4, r5; sldi r5, r4, 17\n"
         "xor r4, r4, r5; .irp bit, 1, 2, 4, 8; andi. r6, r4, \\bit; beq 2f; nop; 2:\n.endr")},
    {"l1", "power9", .body = "std r1, 0(r1); mr r4, r1; " POWER_LOOP(".rept 8; ld r4, 0(r4); .endr")},
    {"store", "power9", .body = POWER_LOOP(".rept 16; std r4, 0(r1); .endr")},
    {"system", "zen3", .body = X86_LOOP("mov eax, 110; syscall")},
    {"l2", "power9", NULL, CHASE(262144)},
    {"l2", "power7", NULL, "--set l2.latency=15 " CHASE(131072)},
    {"l3", "power9", NULL, "--set l2.size=64K " CHASE(524288)},
    {"memory", "power9", NULL, "--set l2.size=64K --set l3.size=160K " CHASE(1048576)},
    {"tlb", "power9", NULL,
     "--set memory.page_size=4K --set derat.entries=2 --set derat.ways=2 " CHASE(32768)},
};

TEST_EACH(the_stack_adds_up_to_the_cycles_and_names_what_bounds_a_loop, COUNT_OF(loops))
{
    if (loops[_i].body)
        (loops[_i].cpu[0] == 'z' ? assemble_x86 : assemble_power)("loop", loops[_i].body);
    json_t *report = pmusim_json("stat", "--topdown --cpu %s -e instructions,cycles %s", loops[_i].cpu,
                                 loops[_i].job ? loops[_i].job : "-- ./loop");
    uint64_t cycles = count_at(report, "counts.1.truth");
    uint64_t sum = 0;
    const char *largest = loops[_i].cause;
    const char *cause = NULL;
    json_t *count = NULL;
    json_t *stack = json_at(report, "topdown");
    json_object_foreach (stack, cause, count) {
        sum += (uint64_t)json_integer_value(count);
        largest = count_at(stack, cause) > count_at(stack, largest) ? cause : largest;
    }
    ck_assert_uint_eq(sum, cycles);
    ck_assert_msg(strcmp(largest, loops[_i].cause) == 0, "%s", (char *)keep(json_dumps(stack, 0)));
    assert_near(number_at(report, "ipc"), number_at(report, "counts.0.truth") / (double)cycles, 1e-6);
}
END_TEST

// Each multiplication takes 5 cycles of 6 slots, and fills one. So does the branch, once in 8.
TEST(a_chain_of_multiplications_retires_for_the_share_of_its_slots)
{
    assemble_power("loop", POWER_LOOP(".rept 8; mulld r4, r4, r4; .endr"));
    json_t *report =
        pmusim_json("stat", "--topdown --cpu power9 --set noise.interval=0 --set latency.multiply=5 "
                            "--set core.dispatch_width=6 -e cycles:u -- ./loop");
    assert_near(number_at(report, "topdown.retiring"), 4000 * 9 / 6.0, 10);
    assert_near(number_at(report, "topdown.execution"), 4000 * (40 - 9 / 6.0), 100);
}
END_TEST
