// Loops whose speed one parameter decides.
#include "tests/support/pmusim.h"

#include <stdio.h>

static double cycles_per_iteration(const char *setting, const char *body)
{
    const int32_t short_run = 1000;
    double cycles[2];
    for (int32_t run = 0; run < 2; run++) {
        char program[256];
        snprintf(program, sizeof program, "addi r3, r1, -64\n li r4, %d\n mtctr r4\n1: %s\n bdnz 1b\n",
                 short_run * (run + 1), body);
        assemble_power("loop", program);
        cycles[run] = number_at(pmusim_json("stat",
                                            "--cpu power9 --set noise.interval=0 --set "
                                            "predictor.taken_cycles=1 --set %s -e cycles:u -- ./loop",
                                            setting),
                                "counts.0.truth");
    }
    return (cycles[1] - cycles[0]) / short_run;
}

TEST(four_stores_share_the_units_that_can_store)
{
    const char *stores = "std r4, 0(r3)\n std r4, 8(r3)\n std r4, 16(r3)\n std r4, 24(r3)";
    assert_near(cycles_per_iteration("units.store=1", stores), 4, 0.1);
    assert_near(cycles_per_iteration("units.store=2", stores), 2, 0.1);
}
END_TEST

TEST(updated_base_is_ready_after_an_addition)
{
    assert_near(cycles_per_iteration("latency.fixed=3", "lbzu r5, 0(r3)"), 3, 0.1);
}
END_TEST
