// The parts of the event parser, for each other.
#pragma once

#include "sim/base/nearest.h"
#include "sim/perf/event_syntax.h"

// ---- event_syntax_names.c: the names that perf knows without asking a PMU. Letter case is ignored.

// These set the type and config, or return false.
bool generic_event_find(const char *name, struct perf_event_attr *attr);
bool raw_event_find(const char *name, struct perf_event_attr *attr);

bool is_software_event(const char *name);
void generic_event_offer(struct nearest *nearest);

// Digits only, and no more than fit.
bool parse_digits(const char *text, int32_t base, uint64_t *value);

// ---- event_syntax_terms.c

// Fills in the event from NAME or NAME/TERMS/. `terms` is NULL for the former, and is cut up.
// `event->text` is replaced by a name= term.
int32_t event_resolve(struct parsed_event *event, const char *name, char *terms,
                      const struct event_catalog *catalog);

// Ends `*text` at its first `separator` that is not within quotes, and returns that first part.
// `*text` moves past the separator, or becomes NULL if there is none.
char *cut_at(char **text, char separator);
