// The extended registers of POWER9 and Power10, as stock perf reads them back.
#include "tests/support/pmusim.h"

#define JOB " -- $WORKLOADS/memory-mix 3000"

static const char *const cpus[] = {"power9", "power10"};

// Takes the next NAME:VALUE from the output of perf script.
static uint64_t next_register(char **text, const char *name)
{
    char *found = strstr(*text, name);
    ck_assert_msg(found, "no %s in: %.200s", name, *text);
    return strtoull(found + strlen(name), text, 16);
}

TEST_EACH(siar_sdar_and_mmcr0_are_the_chips, COUNT_OF(cpus))
{
    struct recording recording = pmusim_record(
        "--cpu %s -e mem-loads:u -c 1 --intr-regs=siar,SDAR,mmcr0,nip --set errata.stale_sample=off" JOB,
        cpus[_i]);
    char *text = shell_ok("perf script -F iregs");
    ck_assert_uint_gt(recording.count, 10);
    FOR_EACH_SAMPLE (each, recording) {
        ck_assert_uint_eq(next_register(&text, "nip:"), address_at(each->truth, "nip.addr"));
        // FC, FCECE and PMAO are set in the handler, and PMAE is clear.
        ck_assert_uint_eq(next_register(&text, "mmcr0:") & 0x86000080, 0x82000080);
        ck_assert_uint_eq(next_register(&text, "sdar:"), address_at(each->truth, "data_addr"));
        ck_assert_uint_eq(next_register(&text, "siar:"), address_at(each->truth, "trigger.addr"));
    }
}

TEST_EACH(all_registers_means_all_that_the_chip_has, COUNT_OF(cpus))
{
    pmusim_record("--cpu %s -e r1001e:u -I" JOB, cpus[_i]);
    char *text = shell_ok("perf script -F iregs | sed -n 1p");
    ck_assert_int_eq(strstr(text, "sier3:") != NULL, _i == 1);
    ck_assert_uint_eq(next_register(&text, "mmcr1:") >> 24 & 0xff, 0x1e);
    ck_assert_uint_eq(next_register(&text, "pmc1:"), 0x80000000);
}

TEST(extended_registers_need_a_chip_that_has_them)
{
    assert_refused("no register \"siar\"", "record --cpu power8 -Isiar" JOB);
    assert_refused("no register \"sier2\"", "record --cpu power9 -Isier2" JOB);
}
