// A quick part of Linux's own POWER PMU selftests. selftests.sh runs them all.
#include "tests/support/test.h"

static const struct {
    const char *name, *row;
} selftests[] = {
    {"l3_bank_test", "| pass | pass | pass |"},
    {"ebb/back_to_back_ebbs_test", "| pass | pass | pass |"},
    {"ebb/close_clears_pmcc_test", "| pass | pass | pass |"},
    {"ebb/cpu_event_pinned_vs_ebb_test", "| pass | pass | pass |"},
    {"ebb/event_attributes_test", "| pass | pass | pass |"},
    {"ebb/fork_cleanup_test", "| pass | pass | pass |"},
    {"ebb/no_handler_test", "| pass | pass | pass |"},
    {"ebb/regs_access_pmccext_test", "| pass | pass | pass |"},
    {"event_code_tests/group_constraint_pmc_count_test",
     "| skip: `platform_check_for_tests()` | pass | pass |"},
    {"sampling_tests/bhrb_filter_map_test", "| skip: `platform_check_for_tests()` | pass | pass |"},
    {"sampling_tests/mmcr0_exceptionbits_test", "| skip: `check_pvr_for_sampling_tests()` | pass | pass |"},
    {"sampling_tests/mmcr2_l2l3_test", "` | pass |"},
    {"sampling_tests/mmcr3_src_test", "` | pass |"},
    {"sampling_tests/mmcra_bhrb_any_test", "` | pass | pass |"},
};

TEST_EACH(the_kernels_selftest_passes_where_it_applies, COUNT_OF(selftests))
{
    const char *table =
        shell_ok("OUTPUT=. $SOURCE/tests/conformance/selftests.sh $BUILD %s", selftests[_i].name);
    assert_contains(table, selftests[_i].row);
}
