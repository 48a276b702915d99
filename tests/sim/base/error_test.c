#include "sim/base/error.h"
#include "tests/support/test.h"

TEST(a_message_can_wrap_the_one_before)
{
    ck_assert_int_eq(fail("line %d is empty", 3), -1);
    fail("a.ini: %s", failure());
    ck_assert_str_eq(failure(), "a.ini: line 3 is empty");
}
