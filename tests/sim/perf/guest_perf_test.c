// Programs that call perf_event_open, and check what they get themselves: see guests/.
#include "tests/support/pmusim.h"

#include <string.h>

#define GUESTS "$BUILD/tests/sim/perf/"

static const char *const programs[] = {GUESTS "software-powerpc64le", GUESTS "software-x86_64"};

static const char *const software_cases[] = {
    "bad_requests_get_linuxs_errors",
    "clocks_and_switches_are_counted",
    "a_group_is_read_at_once",
    "a_clock_samples_the_running_code",
    "a_sample_holds_the_stack",
    "a_full_ring_reports_its_losses",
    "overflows_signal_until_the_refresh_runs_out",
    "poll_wakes_for_samples_and_for_the_tasks_end",
    "children_inherit_and_exec_enables",
    "tasks_and_mappings_are_recorded",
    "wild_requests_do_no_harm",
};

// At a lower clock rate a clock's period is fewer instructions.
TEST_EACH(software_events_behave_as_documented, 2 * COUNT_OF(software_cases))
{
    // A wild period of cycles can be shorter than the handler, which Linux survives by throttling.
    bool wild = strstr(software_cases[_i / 2], "wild");
    shell_ok("pmusim run --set core.frequency=2G --set kernel.max_sample_rate=%d -- %s %s", wild ? 100000 : 0,
             programs[_i % 2], software_cases[_i / 2]);
}

TEST(what_is_not_modelled_is_named_once)
{
    ck_assert_str_eq(
        shell_ok("pmusim run -- %s unmodelled_things 2>&1", programs[0]),
        "pmusim: warning: perf_event_open: page-faults is not modelled; the program gets ENOENT\n"
        "pmusim: warning: perf_event_open: PERF_SAMPLE_CGROUP is not modelled; the program gets "
        "EOPNOTSUPP\n");
}

TEST(a_program_opens_a_core_counter_of_zen)
{
    shell_ok("pmusim run -- " GUESTS "ibs-x86_64 core_counters");
}

TEST_EACH(a_program_samples_itself_with_ibs, COUNT_OF(amd_cpus))
{
    shell_ok("pmusim run --cpu %s -- " GUESTS "ibs-x86_64 ibs_op_is_found_in_sysfs_and_samples",
             amd_cpus[_i]);
}

TEST(a_big_endian_program_reads_its_ring_in_its_own_order)
{
    shell_ok("for case in a_group_is_read_at_once children_inherit_and_exec_enables "
             "a_full_ring_reports_its_losses "
             "a_clock_samples_the_running_code tasks_and_mappings_are_recorded; do "
             "pmusim run --set core.frequency=2G -- " GUESTS "software-powerpc64 $case || exit; done");
}

// The program spins for 100 us, which at any likely clock rate is well over ten periods.
TEST(stock_perf_records_inside_the_simulator)
{
    shell_ok("pmusim run --sysroot / -- $(realpath $(command -v perf)) record -B -N -e ibs_op// -c 16384 -o "
             "inner.data "
             "-- %s brief_program",
             programs[1]);
    shell_ok("test $(perf script -i inner.data -F ip,sym | grep -c ' spin$') -ge 10");
}
