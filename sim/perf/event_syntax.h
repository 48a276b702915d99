// Parses the event lists of perf's -e option.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What Linux shows under /sys/bus/event_source/devices. Each function gives its entries by `index` from 0
// and returns false after the last. The strings must last until event_list_parse() returns.
struct event_catalog {
    const void *context;
    // "cpu" with PERF_TYPE_RAW, or "ibs_op" with its own type.
    bool (*pmu)(const void *context, size_t index, const char **name, uint32_t *type);
    // "event" and "config:0-19".
    bool (*format)(const void *context, const char *pmu, size_t index, const char **name, const char **bits);
    // "PM_CYC" and "event=0x1e". Of two entries with one name, the first counts.
    bool (*event)(const void *context, const char *pmu, size_t index, const char **name, const char **terms);
    // Whether a name that is none of those looks like an event of the real chip. May be NULL.
    bool (*is_unmodelled)(const void *context, const char *name);
};

struct parsed_event {
    char *text; // as typed, without the group's modifiers; or the value of name=
    // Holds size, type, config, config1, config2, exclude_user, _kernel, _hv and _idle, precise_ip and
    // pinned. sample_period (sample_freq, with freq) is 0 unless the event has its own period= or freq=.
    struct perf_event_attr attr;
    size_t leader;        // index in the list; its own if it leads or stands alone
    char *group;          // "{a,b}:u" as typed for the members of a group, or NULL
    char *group_name;     // NAME of NAME{a,b}, or NULL
    bool sample_read;     // :S
    bool precise_maximum; // :P, which leaves precise_ip for the caller to raise as far as the PMU allows
};

struct event_list {
    struct parsed_event *events;
    size_t count;
};

enum {
    MAX_PARSED_EVENTS = 256,
    MAX_EVENT_LIST_LENGTH = 16384
};

// Appends the events of one -e option to `list`, which starts zeroed. On failure the list is as it was.
int32_t event_list_parse(struct event_list *list, const char *text, const struct event_catalog *catalog);

void event_list_free(struct event_list *list);
