// Time-proportional sampling, after Gottschall, Eeckhout and Jahre (MICRO 2021).
#include "sim/truth/attribution.h"
#include "sim/truth/samplers/sampler.h"

// TIP's hardware reports all that commit in the cycle. Drawing one gives the same profile on average, and
// leaves it with as many addresses as every other sampler has.
static bool pick(const struct sampler_view *view, struct commit *picked)
{
    if (view->flushing)
        return last_commit_sampler.pick(view, picked);
    if (!next_commit_sampler.pick(view, picked))
        return false;
    *picked = commit_of(view->code, view->span, tip_draw(view->span, picked->seq, view->due.cycle));
    return true;
}

const struct sampler tip_sampler = {
    "tip", "time-proportional: the cause of a flush, or else one of the next to commit", pick};
