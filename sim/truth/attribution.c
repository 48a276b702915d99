#include "sim/truth/attribution.h"

#include "sim/base/splitmix.h"

#include <sys/param.h>

const char *const attribution_names[] = {[ATTRIBUTION_OLDEST] = "oldest", [ATTRIBUTION_TIP] = "tip"};

static void add(const struct commit_span *commits, struct tally *profile, uint64_t seq, uint64_t parts)
{
    tally_add(profile, code_map_locate(commits->code, span_slot(commits->span, seq)->record->address), 0,
              parts);
}

uint64_t tip_attribute(const struct commit_span *commits, struct tally *profile)
{
    const struct span *span = commits->span;
    uint64_t last = span->to.cycle;
    uint64_t done = span->from.cycle;
    for (uint64_t seq = oldest_after(span, done); done < last;) {
        const struct slot *oldest = seq < span->end ? span_slot(span, seq) : NULL;
        if (window_is_empty(span, seq, done + 1)) {
            struct commit cause = commit_before(commits, seq);
            uint64_t empty_until = oldest ? MIN(oldest->dispatch, last) : last;
            if (commit_flushes(&cause)) {
                tally_add(profile, cause.where, 0, (empty_until - done) * TIP_CYCLE);
                done = empty_until;
            }
        }
        if (!oldest)
            return (last - done) * TIP_CYCLE;
        if (oldest->complete > last) {
            add(commits, profile, seq, (last - done) * TIP_CYCLE);
            break;
        }
        uint32_t sharers = (uint32_t)commits_in_cycle(span, seq, oldest->complete);
        uint64_t share = TIP_CYCLE / MAX(sharers, 1);
        add(commits, profile, seq, (oldest->complete - done) * TIP_CYCLE - (sharers - 1) * share);
        for (uint32_t other = 1; other < sharers; other++)
            add(commits, profile, seq + other, share);
        seq += sharers;
        done = oldest->complete;
    }
    return 0;
}

uint64_t tip_draw(const struct span *span, uint64_t oldest, uint64_t cycle)
{
    uint64_t sharers = commits_in_cycle(span, oldest, cycle);
    return oldest + (sharers ? scramble(cycle) % sharers : 0);
}
