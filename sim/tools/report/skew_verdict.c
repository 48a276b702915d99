// Says in words whether another sampler would give a better profile, and how sure that is.
#include "sim/base/error.h"
#include "sim/tools/report/skew_report.h"

#include <math.h>
#include <stdlib.h>

// A difference counts if the intervals do not overlap.
static const char *judge(const struct source_summary *reported, const struct source_summary *sampler)
{
    struct interval now = reported->intervals.instruction_error;
    struct interval then = sampler->intervals.instruction_error;
    if (isnan(now.low) || isnan(then.low))
        return "has too few samples to be judged";
    if (then.high < now.low)
        return "would help";
    return then.low > now.high ? "would do worse" : "would make no clear difference";
}

static char *describe_sureness(const struct skew_report *report, const struct source_summary *sampler)
{
    struct figure_range gain;
    if (!sensitivity_range(report, sampler->name, SAMPLER_GAIN, &gain))
        return format_text("%s", "");
    size_t runs = sensitivity_runs(report);
    char *mover = gain.parameter ? format_text(" %s moves that most.", gain.parameter)
                                 : format_text(" No parameter moves that by more than noise.");
    char *text = NULL;
    if (gain.low > 0)
        text = format_text(" It is better in all %zu runs with other assumptions, by %.1f to %.1f points.%s",
                           runs, 100 * gain.low, 100 * gain.high, mover);
    else if (gain.high < 0)
        text = format_text(" It is worse in all %zu runs with other assumptions, by %.1f to %.1f points.%s",
                           runs, -100 * gain.high, -100 * gain.low, mover);
    else
        text = format_text(
            " That is not sure: in %zu runs with other assumptions it is from %.1f points worse to "
            "%.1f better.%s",
            runs, fabs(100 * gain.low), 100 * gain.high, mover);
    free(mover);
    return text;
}

char *sampler_verdict(const struct skew_report *report, const struct source_summary *reported,
                      const struct source_summary *sampler)
{
    if (isnan(reported->instruction_error) || isnan(sampler->instruction_error))
        return format_text("%s.", judge(reported, sampler));
    char *sureness = describe_sureness(report, sampler);
    char *text =
        format_text("%s: the profile error by instruction would be %.1f%% in place of %.1f%%, where "
                    "chance gives %.1f%%.%s",
                    judge(reported, sampler), 100 * sampler->instruction_error,
                    100 * reported->instruction_error, 100 * sampler->perfect_instruction_error, sureness);
    free(sureness);
    return text;
}
