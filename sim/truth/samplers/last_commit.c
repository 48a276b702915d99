#include "sim/truth/samplers/sampler.h"

static bool pick(const struct sampler_view *view, struct commit *picked)
{
    *picked = view->last;
    return true;
}

const struct sampler last_commit_sampler = {"last-commit", "the last instruction that has committed", pick};
