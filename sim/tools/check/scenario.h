// The runs that pmusim check makes. Most are a pmusim command on a bundled workload.
#pragma once

#include "sim/tools/check/sequence.h"

enum scenario_kind {
    SCENARIO_RECORD,
    SCENARIO_STAT,
    SCENARIO_CASES, // scripted sequences
    SCENARIO_RANDOM,
    SCENARIO_FILTER_WORDS, // runs no machine, and so is for no CPU in particular
};

// Every sample is judged by all that it holds. These judges need a workload made for them.
enum extra_judge {
    JUDGE_EVEN_PROFILE = 1 << 0,
    JUDGE_SOME_DATA_ADDRESS = 1 << 1,
};

struct scenario {
    const char *name;
    const char *purpose;
    enum scenario_kind kind;
    uint32_t cpus; // a set of the bits that the PMU's chip_of() gives
    // The driver must refuse the request on the first, and may on the second. Elsewhere it must accept.
    uint32_t refused_on, optional_on;
    const char *options;                               // words with one space between
    const char *workload;                              // likewise, with its arguments
    char *(*more_events)(const struct config *config); // a list for -e, which the caller frees
    enum extra_judge judges;
    const char *needs_format; // a driver without this file in sysfs is taken to refuse it
    const struct sequence_case *cases;
    void (*try_filter)(const char *filter, struct verdict *verdict); // a file, or "builtin"
};

// These make rare things common.
#define OFTEN "--set errata.one_in=3 "
#define SMALL_CACHES "--set l2.size=128K --set l2.ways=8 --set l3.size=1M --set l3.ways=8 "
#define THROTTLED "--set kernel.hz=50000 --set kernel.max_sample_rate=250000 "
