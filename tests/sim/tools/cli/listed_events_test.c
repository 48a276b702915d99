// What `pmusim list events` calls modelled must count, through the driver, what the truth counts.
#include "tests/support/pmusim.h"

#include <string.h>

TEST_EACH(thirty_events_are_modelled_and_each_counts_through_the_driver, 3)
{
    const char *cpu = power_cpus[5 + _i];
    const char *listed = shell_ok(
        "pmusim list events --cpu %s | awk '$1 ~ /^PM_/ && $3 == \"yes\" {print $2}' | sort -u | wc -l", cpu);
    ck_assert_uint_ge(strtoul(listed, NULL, 10), 30);
    // POWER9's driver takes an L2 event only beside one on PMC4.
    const char *inexact = shell_ok(
        "cpu=%s; for event in $(pmusim list events --cpu $cpu | awk '$3 == \"yes\" && !seen[$2]++ {print "
        "$1}'); do\n"
        "group=$event; [[ $cpu$event == power9PM_L2_* ]] && group=\"{PM_ISIDE_MRU_TOUCH,$event}\"\n"
        "pmusim stat --cpu $cpu -e $group -- $WORKLOADS/memory-mix 300 2>&1 |\n"
        "awk -v event=$event '$NF == event && $1 == $2 {exact = 1} END {if (!exact) print event}'; done",
        cpu);
    // Linux's code for this one selects the L2.
    ck_assert_str_eq(inexact, strcmp(cpu, "power10") == 0 ? "LLC-loads\n" : "");
}
