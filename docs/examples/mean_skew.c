// Usage: mean_skew PROGRAM
// Samples a POWER program on three CPUs, and prints how far the samples lie from their triggers.
#include <inttypes.h>
#include <pmusim.h>
#include <stdio.h>

struct totals {
    int64_t samples, skew;
};

static bool add_sample(void *context, const struct pmusim_sample *sample)
{
    struct totals *totals = context;
    if (pmusim_count(sample, PMUSIM_REPORTED_SEQ) && pmusim_count(sample, PMUSIM_TRIGGER_SEQ)) {
        totals->samples++;
        totals->skew += (int64_t)(pmusim_value(sample, PMUSIM_REPORTED_SEQ, 0) -
                                  pmusim_value(sample, PMUSIM_TRIGGER_SEQ, 0));
    }
    return true;
}

int main(int argc, char **argv)
{
    const char *const cpus[] = {"power7", "power8", "power9"};
    for (size_t index = 0; index < sizeof cpus / sizeof cpus[0]; index++) {
        const char *const arguments[] = {"--cpu",
                                         cpus[index],
                                         "-e",
                                         "instructions:u",
                                         "--max-samples",
                                         "100",
                                         "--",
                                         argc > 1 ? argv[1] : NULL,
                                         NULL};
        struct totals totals = {0};
        if (pmusim_run(arguments, add_sample, &totals) < 0) {
            fprintf(stderr, "mean_skew: %s\n", pmusim_error());
            return 1;
        }
        printf("%s: %" PRId64 " samples, mean skew %.2f instructions\n", cpus[index], totals.samples,
               (double)totals.skew / (double)totals.samples);
    }
    return 0;
}
