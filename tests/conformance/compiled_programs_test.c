// A few builds of compiled-programs.sh for each target. Each commit tries others.
#include "tests/support/test.h"

#include <string.h>

static const char *const targets[] = {"power8", "power9", "power10", "x86-64-v2", "x86-64-v3", "znver3"};

TEST_EACH(sampled_programs_print_what_they_print_outside, COUNT_OF(targets))
{
    struct shell_result result =
        shell("seed=$((16#0$(git -C \"$SOURCE\" rev-parse HEAD | cut -c-6))); "
              "set -x; \"$SOURCE\"/tests/conformance/compiled-programs.sh -n 2 -s $seed %s",
              targets[_i]);
    ck_assert_msg(result.status == 0, "%.500s%.2000s", result.err, result.out);
    assert_contains(result.out, "2 of 2 builds agree");
}
