// Each erratum is switched on and off, and the driver's answer to it is looked for.
#include "tests/support/pmusim.h"

static uint64_t dropped(const json_t *report, const char *reason)
{
    return (uint64_t)json_integer_value(json_object_get(json_at(report, "dropped"), reason));
}

TEST(power7_takes_a_counter_just_below_overflow_for_the_cause)
{
    const char *command =
        "--cpu %s --set errata.early_interrupt=on --set errata.one_in=2 --trace-driver trace "
        "-e L1-dcache-load-misses:u -c 300 -- $WORKLOADS/memory-mix 20000";
    struct recording recording = pmusim_record(command, "power7");
    // The driver reloads the counter as it found it, so no sample is lost or moved.
    shell_ok("awk '$2 == \"read\" && $3 ~ /PMC/ && $4 ~ /^0x7fffff/ {seen = $4} $2 == \"write\" && $4 == "
             "seen {found = 1} END {exit !found}' trace");
    for (size_t index = 0; index < recording.count; index++)
        ck_assert_uint_eq(count_at(recording.samples[index].truth, "counted"), 300 * (index + 1));
    ck_assert(!strstr(recording.messages, "warning"));
    // The workaround is for POWER7's PVR alone.
    assert_contains(pmusim_record(command, "power7+").messages, "Can't find PMC that caused IRQ");
}

TEST_EACH(a_stale_marked_sample_is_dropped_or_loses_its_data_address, 4)
{
    // A page fault would leave a kernel address in SDAR, which the driver turns into 0.
    const char *command = "--cpu %s --set kernel.page_faults=off --set errata.one_in=2 -e "
                          "PM_MRK_LD_MISS_L1:u -c 1 -d -- $WORKLOADS/memory-mix 40000";
    struct recording recording = pmusim_record(command, power_cpus[4 + _i]);
    size_t without_data = 0;
    FOR_EACH_SAMPLE (each, recording) {
        ck_assert_uint_eq(each->sample.ip, address_at(each->truth, "trigger.addr"));
        if (each->sample.address == UINT64_MAX)
            without_data++;
        else
            ck_assert_uint_eq(each->sample.address, address_at(each->truth, "data_addr"));
    }
    ck_assert_uint_gt(without_data, 5);
    ck_assert_uint_gt(dropped(pmusim_json("skew", command, power_cpus[4 + _i]), "siar_invalid"), 5);
}

TEST(power8_keeps_a_period_of_one_left_so_that_the_edge_is_seen)
{
    // The two events want one counter, and a rotation now and then takes one off just after its overflow.
    struct recording recording =
        pmusim_record("--set kernel.multiplex_interval=20011 --set kernel.handler_cycles=0 --set "
                      "pmu.interrupt_delay=0 --set "
                      "pmu.alert_delay=0 --trace-driver trace "
                      "-e r100f8/period=1000000/,r1001e/period=307/ -- $WORKLOADS/sprintf-rand 6000");
    assert_contains(recording.messages, "interrupt_withdrawn");
    shell_ok("grep -qE 'write PMC1 +0x7fffffff' trace && ! grep -qE 'write PMC1 +0x8' trace");
}

TEST(a_kernel_siar_drops_a_user_sample)
{
    const char *command = "--set errata.kernel_siar=%s -e cycles:u -c 97 --max-samples 2000 --set "
                          "pmu.alert_delay=40 -- $WORKLOADS/system-calls 1000";
    ck_assert_uint_gt(dropped(pmusim_json("skew", command, "on"), "siar_in_kernel"), 20);
    ck_assert_uint_eq(dropped(pmusim_json("skew", command, "off"), "siar_in_kernel"), 0);
}

TEST(early_power9_refuses_its_unusable_events)
{
    const char *job = "-e r1c05a -- $WORKLOADS/count-loop 1";
    assert_refused("the driver refuses",
                   "stat --cpu power9 --set cpu.pvr=0x004e0202 --set errata.unusable_events=on %s", job);
    ck_assert(!strstr(shell("pmusim stat --cpu power9 %s", job).err, "the driver refuses"));
}

TEST(power9_refuses_an_l2_event_without_one_on_pmc4)
{
    assert_refused("the driver refuses", "stat --cpu power9 -e r16880 -- $WORKLOADS/count-loop 1");
}

TEST(power10_dd1_keeps_marked_samples_without_the_valid_bit)
{
    const char *command =
        "--cpu power10 --set cpu.pvr=%s --set errata.missing_siar_valid=on --set errata.stale_sample=off "
        "--set errata.one_in=2 -e PM_MRK_INST_CMPL:u -c 5 -- $WORKLOADS/count-loop 100000";
    const json_t *dd1 = pmusim_json("skew", command, "0x00800100");
    ck_assert_uint_eq(dropped(dd1, "siar_invalid"), 0);
    ck_assert_double_eq(number_at(dd1, "sources.reported.exact"), 1);
    ck_assert_uint_gt(dropped(pmusim_json("skew", command, "0x00800200"), "siar_invalid"), 20);
}

// User addresses that are labelled as the kernel's.
static size_t mislabelled(const char *cpu)
{
    struct recording recording =
        pmusim_record("--cpu %s --set errata.wrong_privilege=on -c 709 -- $WORKLOADS/system-calls 2000", cpu);
    size_t count = 0;
    FOR_EACH_SAMPLE (each, recording)
        count += each->sample.ip < 0x20000000 &&
                 (each->sample.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
    return count;
}

TEST(power10_takes_the_mode_from_the_address)
{
    ck_assert_uint_eq(mislabelled("power10"), 0);
    ck_assert_uint_gt(mislabelled("power9"), 0);
}

TEST(a_siar_of_zero_falls_back_to_nip)
{
    struct recording recording =
        pmusim_record("--cpu power10 --set errata.siar_not_latched=on --set errata.one_in=2 --set "
                      "kernel.syscall_loops=500 -e cycles:k -c 2003 -- $WORKLOADS/system-calls 100");
    size_t unlatched = 0;
    FOR_EACH_SAMPLE (each, recording) {
        if (!json_is_null(json_at(each->truth, "siar")))
            continue;
        ck_assert_uint_eq(each->sample.ip, address_at(each->truth, "nip.addr"));
        unlatched++;
    }
    ck_assert_uint_gt(unlatched, 20);
}

TEST(every_parameter_is_listed_with_its_provenance)
{
    const char *listed = shell_ok("pmusim list params --cpu power7 --set l2.latency=9");
    assert_contains(shell_ok("pmusim list params --cpu power7 | grep ^core.dispatch_width"), "documented");
    assert_contains(listed, "l2.latency                   9           assumed");
    ck_assert_str_eq(shell_ok("for cpu in $(pmusim list cpus | cut -d' ' -f1); do pmusim list params --cpu "
                              "$cpu | sed 1d; done | awk '$3 !~ /^(documented|measured|assumed)$/'"),
                     "");
}
