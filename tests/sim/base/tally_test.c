#include "sim/base/tally.h"
#include "tests/support/test.h"

// The tally grows several times on the way, and some additions are of nothing.
TEST(a_batch_adds_each_count_once)
{
    struct tally tally = {0};
    struct tally_batch batch;
    tally_batch_open(&batch, &tally);
    for (uint64_t round = 0; round < 4; round++)
        for (uint64_t key = 0; key < 1000; key++)
            tally_batch_add(&batch, key / 2, key % 2, key * round);
    tally_batch_close(&batch);
    ck_assert_uint_eq(tally.size, 999);
    for (uint64_t key = 0; key < 1000; key++)
        ck_assert_uint_eq(tally_get(&tally, key / 2, key % 2), 6 * key);
    tally_free(&tally);
}

TEST(a_key_of_zeroes_is_not_taken_for_a_free_entry)
{
    struct tally tally = {0};
    struct tally_batch batch;
    tally_batch_open(&batch, &tally);
    tally_batch_add(&batch, 0, 0, 5);
    tally_batch_close(&batch);
    ck_assert_uint_eq(tally.size, 1);
    tally_free(&tally);
}

TEST(the_gains_leave_out_what_has_not_grown)
{
    struct tally earlier = {0};
    struct tally now = {0};
    tally_add(&earlier, 1, 0, 3);
    tally_add(&earlier, 2, 7, 4);
    tally_add_tally(&now, &earlier);
    tally_add(&now, 2, 7, 5);
    struct tally_list gains = tally_list_gains(&now, &earlier);
    ck_assert_uint_eq(gains.size, 1);
    ck_assert_mem_eq(keep(gains.entries), (&(struct tally_entry){2, 7, 5}), sizeof *gains.entries);
    tally_free(&earlier);
    tally_free(&now);
}
