#include "sim/truth/samplers/sampler.h"

// Like the hardware, it reports only once the tagged instruction has completed.
static bool pick(const struct sampler_view *view, struct commit *picked)
{
    for (uint64_t seq = view->span->first; seq < view->span->completed; seq++) {
        if (is_before(view->due, (struct moment){span_slot(view->span, seq)->dispatch, seq + 1})) {
            *picked = commit_of(view->code, view->span, seq);
            return true;
        }
    }
    return false;
}

const struct sampler dispatch_sampler = {
    "dispatch", "the next instruction to be dispatched, as AMD's IBS and Arm's SPE tag it", pick};
