#include "sim/truth/samplers/sampler.h"

static bool pick(const struct sampler_view *view, struct commit *picked)
{
    for (uint64_t seq = view->span->first; seq < view->span->completed; seq++) {
        if (is_before(view->due, completion_of(view->span, seq))) {
            *picked = commit_of(view->code, view->span, seq);
            return true;
        }
    }
    return false;
}

const struct sampler next_commit_sampler = {"next-commit", "the next instruction to commit, as Intel's PEBS",
                                            pick};
