// The runs that pmusim check makes. Each is a pmusim command on a bundled workload.
#pragma once

#include "models/signals.h"
#include "sim/config/config.h"

// A bit for each enum pmu_generation, and one more to tell Zen4's IBS from the earlier ones.
enum cpu_set {
    ON_PPC970 = 1 << PMU_PPC970,
    ON_POWER5 = 1 << PMU_POWER5_PLUS,
    ON_POWER6 = 1 << PMU_POWER6,
    ON_POWER7 = 1 << PMU_POWER7 | 1 << PMU_POWER7_PLUS,
    ON_POWER8 = 1 << PMU_POWER8,
    ON_POWER9 = 1 << PMU_POWER9,
    ON_POWER10 = 1 << PMU_POWER10,
    ON_EARLY_ZEN = 1 << PMU_AMD_IBS,
    ON_ZEN4 = ON_EARLY_ZEN << 1,

    BEFORE_POWER8 = ON_PPC970 | ON_POWER5 | ON_POWER6 | ON_POWER7,
    SINCE_POWER8 = ON_POWER8 | ON_POWER9 | ON_POWER10,
    ON_POWER = BEFORE_POWER8 | SINCE_POWER8,
    ON_AMD = ON_EARLY_ZEN | ON_ZEN4,
};

enum cpu_set cpu_set_of(const struct config *config);

enum scenario_kind {
    SCENARIO_RECORD,
    SCENARIO_STAT,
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
    enum cpu_set cpus;
    // The driver must refuse the request on the first, and may on the second. Elsewhere it must accept.
    enum cpu_set refused_on, optional_on;
    const char *options;                               // words with one space between
    const char *workload;                              // likewise, with its arguments
    char *(*more_events)(const struct config *config); // a list for -e, which the caller frees
    enum extra_judge judges;
};

extern const struct scenario scenarios[]; // ends with a NULL name

// ---- event_lists.c

char *generic_events_of(const struct config *config);
char *modelled_codes_of(const struct config *config);
char *modelled_names_of(const struct config *config);
char *marked_instructions_of(const struct config *config);
char *marked_loads_of(const struct config *config);
