#include "tests/support/pmusim.h"

#define KERNEL "$BUILD/sim/linux/kernel/guest-kernel"
#define KERNEL_BASE UINT64_C(0xc000000000000000)

static uint32_t mode_of(const struct recorded_sample *each)
{
    return each->sample.misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static double share_in(struct recording recording, const char *kernel_function)
{
    struct symbol function = find_symbol(KERNEL, kernel_function);
    size_t inside = 0;
    FOR_EACH_SAMPLE (each, recording)
        inside += is_in(function, each->sample.ip);
    return (double)inside / (double)recording.count;
}

// The 970 has no SIAR for unmarked events.
TEST_EACH(siar_sees_into_a_region_with_interrupts_off_and_nip_does_not, COUNT_OF(power_cpus) - 1)
{
    const char *command =
        "--cpu %s --ip %s --set kernel.irq_off_loops=2000 -c 30011 -- $WORKLOADS/system-calls 300";
    ck_assert_double_gt(
        share_in(pmusim_record(command, power_cpus[_i + 1], "driver"), "interrupts_off_region"), 0.85);
    struct recording by_nip = pmusim_record(command, power_cpus[_i + 1], "nip");
    ck_assert_double_eq(share_in(by_nip, "interrupts_off_region"), 0);
    ck_assert_double_gt(share_in(by_nip, "local_irq_enable"), 0.85);
}

TEST_EACH(hypervisor_samples_keep_siar_although_nip_is_in_the_program, COUNT_OF(power_cpus) - 1)
{
    struct symbol hypervisor = find_symbol(KERNEL, "hypervisor_entry");
    struct recording recording =
        pmusim_record("--cpu %s --set kernel.hypervisor_loops=4000 -c 5003 -- $WORKLOADS/system-calls 50",
                      power_cpus[_i + 1]);
    size_t seen = 0;
    FOR_EACH_SAMPLE (each, recording) {
        if (json_is_null(json_at(each->truth, "siar")) ||
            !is_in(hypervisor, address_at(each->truth, "siar.addr")))
            continue;
        ck_assert_uint_eq(mode_of(each), PERF_RECORD_MISC_HYPERVISOR);
        ck_assert_uint_eq(each->sample.ip, address_at(each->truth, "siar.addr"));
        ck_assert_uint_lt(address_at(each->truth, "nip.addr"), 0x20000000);
        seen++;
    }
    ck_assert_uint_gt(seen, recording.count / 2);
}

TEST_EACH(a_samples_mode_is_that_of_its_address, COUNT_OF(power_cpus))
{
    struct recording recording = pmusim_record(
        "--cpu %s --set kernel.hypervisor_loops=0 -c 709 -- $WORKLOADS/system-calls 1000", power_cpus[_i]);
    size_t in_kernel = 0;
    FOR_EACH_SAMPLE (each, recording) {
        ck_assert_uint_eq(mode_of(each),
                          each->sample.ip >= KERNEL_BASE ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
        in_kernel += each->sample.ip >= KERNEL_BASE;
    }
    ck_assert_uint_gt(in_kernel, 0);
    ck_assert_uint_lt(in_kernel, recording.count);
}

// On the 970 this is a known fault of the driver.
TEST_EACH(a_user_profile_holds_no_kernel_address, COUNT_OF(power_cpus) - 1)
{
    const char *branches = _i + 1 >= 5 ? "-b --set bhrb.records_interrupts=on" : "";
    struct recording recording = pmusim_record(
        "--cpu %s -e cycles:u -c 97 -d -g %s -- $WORKLOADS/system-calls 1000", power_cpus[_i + 1], branches);
    ck_assert_uint_gt(recording.count, 300);
    FOR_EACH_SAMPLE (each, recording) {
        ck_assert_uint_lt(address_at(each->truth, "trigger.addr"), 0x20000000);
        ck_assert_uint_lt(each->sample.ip, 0x20000000);
        ck_assert_uint_lt(each->sample.address, KERNEL_BASE);
        for (size_t index = 1; index < each->sample.chain_length; index++)
            ck_assert_uint_lt(each->sample.chain[index], KERNEL_BASE);
        for (size_t index = 0; index < each->sample.branch_count; index++)
            ck_assert(each->sample.branches[index].from < KERNEL_BASE &&
                      each->sample.branches[index].to < KERNEL_BASE);
    }
}

TEST(perf_names_a_chain_through_the_kernel_into_the_program)
{
    pmusim_record("-g -e cycles:k -c 5003 --set kernel.syscall_loops=1000 -- $WORKLOADS/system-calls 50");
    struct shell_result script =
        shell("perf script --vmlinux " KERNEL
              " -F ip,sym | awk -v RS= '/do_system_call/ {for (i = 2; i <= NF; i += 2) printf \"%%s \", $i; "
              "print \"\"}' | sort | uniq -c | sort -rn | head -1");
    assert_contains(script.out, "do_system_call system_call_exception system_call_common ask_kernel _start");
    ck_assert_str_eq(script.err, "");
}
