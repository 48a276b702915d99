// A sweep's points file, and the same text as one --vary, as far as the recipe of a point.
#include "sim/tools/sweep/plan.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

static void plan_with(json_t *factor)
{
    struct sweep_plan plan = {0};
    if (fuzz_accepted(sweep_plan_add(&plan, factor) == 0)) {
        struct recipe common = DEFAULT_RECIPE;
        common.arguments = (const char *const[]){"program", NULL};
        struct point_recipe made;
        fuzz_accepted(point_recipe_make(&made, &common, json_array_get(plan.points, 0)) == 0);
        point_recipe_free(&made);
    }
    sweep_plan_free(&plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    plan_with(sweep_parse_points("points.csv", (const char *)data, size));
    char *text = strndup((const char *)data, size);
    plan_with(sweep_parse_vary(text));
    free(text);
    return 0;
}
