// All that the simulator knows of a PMU, apart from its model. A core may have several.
#pragma once

#include "sim/perf/core.h"
#include "sim/perf/event_syntax.h"
#include "sim/pmu/view.h"
#include "sim/truth/truth.h"

#include <stdio.h>

struct check_rules;
struct driver_catalog;

// Which of the model's signals a request asks for. It goes by the request alone: never by the driver's
// tables, and never by the registers.
struct event_meaning {
    struct signal_choice choice;
    enum pmu_unit unit;
};

// Whether the driver's code means the same.
struct driver_choice {
    bool differs;  // from what was asked for; and then:
    bool as_stock; // Linux is known to make this choice
    uint64_t code;
    enum signal signal;
    const char *name, *meaning;
};

// The driver gives only an errno, so the cause is found by asking again with less.
struct refusal {
    const struct config *config;
    const char *event;
    const char *reason; // the errno, in words
    enum {
        REFUSED_BRANCHES,  // it opens without a branch stack
        REFUSED_PRIVILEGE, // it opens without its exclude_* bits too
        REFUSED_EVENT,
    } cause;
    const struct perf_event_attr *attr;
    const struct driver *driver;
};

// A period ended, and the driver gave no sample.
struct missing_sample {
    const struct perf_core *core;
    const struct perf_event *event;
    const struct truth *truth;
    enum pmu_unit unit;
    bool counted_as_lost; // by the driver
    uint64_t counted;     // events since the last period ended
};

struct pmu_register {
    uint32_t number; // of the SPR or MSR
    const char *name;
    bool traced; // --trace-driver shows it at each interrupt
};

// A function that is marked with a question mark may be NULL.
struct pmu_ops {
    enum cpu_architecture architecture;
    const struct driver_kind *driver;
    const char *const *linux_names;       // under /sys/bus/event_source/devices; ends with NULL
    const struct pmu_register *registers; // ends with a name of NULL
    const struct check_rules *check;      // or NULL, and then `check` does not judge it
    const struct pmu_view *view;
    const char *default_event;    // for sampling
    bool counts;                  // it has numbered counters, and stat can use them
    bool enables_counters_singly; // and tells the observer so
    bool model_counts_the_rest;   // for stat, the generic events that the driver lacks
    bool chooses_ip;              // --ip means something
    uint8_t max_precise_ip;
    const char *imprecise_advice; // for :p on an event that is not marked, if that has no effect; or NULL

    void (*describe)(const struct config *config, FILE *stream); // for `list cpus`, after the ISA
    bool (*has_limited_counters)(const struct config *config);   // ? they cannot be frozen

    // ---- Names
    // ? Names that mean what the model says, whatever the driver does; those to try after sysfs's; and those
    // to try last, which are slow to get.
    void (*add_names_as_asked)(struct driver_catalog *catalog);
    void (*add_missing_names)(struct driver_catalog *catalog);
    int32_t (*add_tree_names)(struct driver_catalog *catalog);
    bool (*is_unmodelled)(const char *name); // ? it looks like an event of the real chip
    int32_t (*list_events)(struct perf_core *core);

    // ---- Events that the driver took
    // Fails with a phrase that can follow the event's name. `meaning` starts as perf's generic one.
    int32_t (*meaning)(const struct perf_core *core, const struct perf_event_attr *asked,
                       const struct perf_event *event, struct event_meaning *meaning);
    struct driver_choice (*driver_choice)(const struct perf_core *core, const struct perf_event *event,
                                          struct signal_choice asked); // ?
    bool (*has_period_in_config)(const struct perf_event_attr *attr);  // ?

    // ---- Events that it refused. The first fails if it has something to say, and otherwise returns 0.
    int32_t (*explain_refusal)(const struct refusal *refusal);

    // ---- Samples
    const char *(*drop_reason)(
        const struct missing_sample *missing); // ? when the driver says that it dropped one
    // ? When it says nothing. Returns NULL if the period is not over after all.
    const char *(*silent_drop_reason)(const struct missing_sample *missing);
    size_t (*filter_branches)(const struct branch_stage *stage, const struct driver_branch *branches,
                              size_t count, struct perf_branch_entry kept[MAX_SAMPLE_BRANCHES]); // ?
    // ? Tells truth what the hardware is to record.
    void (*start_branch_history)(struct branch_history *history, const struct perf_event *event);
    void (*print_raw)(const struct config *config, enum pmu_unit unit, const struct perf_sample *sample,
                      FILE *stream); // ?
};

// ---- table.c

// The CPU's PMUs, by `index` from 0; NULL after the last. The first samples by default, and names the driver.
const struct pmu_ops *pmu_at(const struct config *config, size_t index);

#define FOR_EACH_PMU(pmu, config)                                                                            \
    for (const struct pmu_ops *pmu = pmu_at(config, 0); pmu; pmu = pmu_after(config, pmu))
const struct pmu_ops *pmu_after(const struct config *config, const struct pmu_ops *pmu);

// The one that has taken the event; NULL for a software event, or one that is without a driver.
const struct pmu_ops *pmu_of_event(const struct perf_core *core, const struct perf_event *event);
// The one that counts for stat.
const struct pmu_ops *counting_pmu(const struct config *config);

// Every module, by `index` from 0; NULL after the last.
const struct driver_kind *driver_kind_at(size_t index);
const struct driver_kind *driver_kind_for(enum cpu_architecture architecture);

// As "MMCR0" or "IbsOpCtl". NULL for a number that no PMU has.
const char *pmu_register_name(uint32_t number);

// ---- event_meaning.c

// `asked` is the request, and `event` what the driver made of it. Fails if either is not modelled, with a
// phrase that can follow the event's name.
int32_t event_meaning(const struct perf_core *core, const struct perf_event_attr *asked,
                      const struct perf_event *event, struct event_meaning *meaning);

// For an event that has a meaning.
struct driver_choice event_driver_choice(const struct perf_core *core, const struct perf_event *event,
                                         struct signal_choice asked);
// Says what the driver counts in the place of the request. The caller frees the text.
char *driver_choice_describe(const struct driver_choice *choice);

// perf's generic events that the model has a signal for, by `index` from 0. NULL after the last.
const char *generic_event_name(size_t index);

// The type and config of a generic event.
#define HARDWARE_EVENT(event) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event
#define CACHE_EVENT(cache, operation, result)                                                                \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |              \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

// ---- catalog.c

// As event_list_parse(), with the names of a booted driver: its sysfs files, its tree's pmu-events, and then
// the names of the modelled events.
int32_t event_list_parse_for_driver(struct event_list *list, const char *text, struct driver *driver,
                                    const struct config *config);

// The same, but a name or a field that the model knows means what the model says, and not what the driver or
// its tree does. That is what the user asked for, whatever the driver then counts.
int32_t event_list_parse_as_asked(struct event_list *list, const char *text, struct driver *driver,
                                  const struct config *config);
