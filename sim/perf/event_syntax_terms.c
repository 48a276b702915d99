// Turns an event's name and its /terms/ into a perf_event_attr.
#include "sim/base/error.h"
#include "sim/perf/event_syntax_parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_TERMS = 32,
    WORD_BITS = 64,
};

struct resolver {
    const struct event_catalog *catalog;
    struct parsed_event *event;
    const char *pmu; // whose formats apply; NULL for a generic or raw event
    bool has_name;   // a name has chosen the event
    const char *given[MAX_TERMS];
    size_t given_count;
};

// The bits of one of the config words that a term fills, lowest first.
struct format {
    __u64 *word;
    uint64_t mask;
};

typedef bool catalog_entries(const void *context, const char *pmu, size_t index, const char **name,
                             const char **text);

static const char *const config_words[] = {"config", "config1", "config2"};
static const char *const sampling_terms[] = {"period", "freq", "name", NULL};
static const char *const unsupported_terms[] = {
    "aux-output", "aux-sample-size", "branch_type", "call-graph",   "config3", "inherit",
    "max-stack",  "metric-id",       "no-inherit",  "no-overwrite", "nr",      "overwrite",
    "percore",    "stack-size",      "time",        NULL,
};

char *cut_at(char **text, char separator)
{
    char *start = *text;
    bool quoted = false;
    for (char *at = start; *at; at++) {
        quoted ^= *at == '\'';
        if (*at == separator && !quoted) {
            *at = '\0';
            *text = at + 1;
            return start;
        }
    }
    *text = NULL;
    return start;
}

static bool is_one_of(const char *name, const char *const *names)
{
    for (; *names; names++)
        if (strcasecmp(name, *names) == 0)
            return true;
    return false;
}

static const char *find_entry(const struct resolver *resolver, catalog_entries *entries, const char *pmu,
                              const char *wanted)
{
    const char *name = NULL;
    const char *text = NULL;
    for (size_t i = 0; pmu && entries(resolver->catalog->context, pmu, i, &name, &text); i++)
        if (strcasecmp(name, wanted) == 0)
            return text;
    return NULL;
}

static void offer_entries(const struct resolver *resolver, catalog_entries *entries, const char *pmu,
                          struct nearest *nearest)
{
    const char *name = NULL;
    const char *text = NULL;
    for (size_t i = 0; pmu && entries(resolver->catalog->context, pmu, i, &name, &text); i++)
        nearest_offer(nearest, name);
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
    __u64 *words[] = {&attr->config, &attr->config1, &attr->config2};
    for (size_t i = 0; i < sizeof(words) / sizeof(words[0]); i++)
        if (strcasecmp(name, config_words[i]) == 0)
            return words[i];
    return NULL;
}

// `text` is as in sysfs: "config:0-7,32-35".
static int32_t parse_format(struct perf_event_attr *attr, const char *text, struct format *format)
{
    char *copy = format_text("%s", text);
    char *ranges = copy;
    *format = (struct format){.word = config_word(attr, cut_at(&ranges, ':'))};
    bool valid = format->word && ranges;
    while (valid && ranges) {
        char *high_text = cut_at(&ranges, ',');
        const char *low_text = cut_at(&high_text, '-');
        uint64_t low = 0;
        uint64_t high = 0;
        valid = parse_digits(low_text, 10, &low) &&
                parse_digits(high_text ? high_text : low_text, 10, &high) && low <= high && high < WORD_BITS;
        if (valid)
            format->mask |= (UINT64_MAX >> (WORD_BITS - 1 - high)) & (UINT64_MAX << low);
    }
    free(copy);
    return valid ? 0 : fail("the driver's format '%s' is not understood", text);
}

// A term without a value means 1.
static int32_t parse_value(const char *name, const char *text, uint64_t *value)
{
    *value = 1;
    if (!text)
        return 0;
    bool hex = strncasecmp(text, "0x", 2) == 0;
    if (parse_digits(text + (hex ? 2 : 0), hex ? 16 : 10, value))
        return 0;
    return fail("%s needs a number of at most 64 bits, decimal or with 0x, not '%.40s'", name, text);
}

// As in perf, terms that overlap are ORed.
static int32_t deposit(struct format format, const char *name, const char *text)
{
    uint64_t value = 0;
    if (parse_value(name, text, &value) < 0)
        return -1;
    for (uint64_t mask = format.mask; mask; mask &= mask - 1, value >>= 1)
        *format.word |= value & 1 ? mask & -mask : 0;
    if (value == 0)
        return 0;
    return fail("%s=%s does not fit; the most is 0x%" PRIx64, name, text,
                UINT64_MAX >> (WORD_BITS - __builtin_popcountll(format.mask)));
}

static int32_t set_name(struct parsed_event *event, const char *text)
{
    size_t length = strlen(text);
    if (length >= 2 && text[0] == '\'' && text[length - 1] == '\'') {
        text++;
        length -= 2;
    }
    if (length == 0 || memchr(text, '\'', length))
        return fail("name needs a word, or text within single quotes");
    free(event->text);
    event->text = format_text("%.*s", (int)length, text);
    return 0;
}

static int32_t apply_sampling_term(struct parsed_event *event, const char *name, const char *text)
{
    if (!text)
        return fail("%s needs a value, as in %s=1000", name, name);
    if (strcasecmp(name, "name") == 0)
        return set_name(event, text);
    uint64_t value = 0;
    if (parse_value(name, text, &value) < 0)
        return -1;
    if (value == 0 || value > INT64_MAX)
        return fail("%s must be at least 1 and below 2^63", name);
    bool frequency = strcasecmp(name, "freq") == 0;
    if (event->attr.sample_period && event->attr.freq != frequency)
        return fail("give period or freq, not both");
    event->attr.sample_period = value;
    event->attr.freq = frequency;
    return 0;
}

static bool is_unmodelled(const struct resolver *resolver, const char *name)
{
    const struct event_catalog *catalog = resolver->catalog;
    return catalog->is_unmodelled && catalog->is_unmodelled(catalog->context, name);
}

static int32_t refuse_unmodelled(const char *name)
{
    return fail("%.80s is not modelled on this CPU, which may well have it; see 'pmusim list events'", name);
}

static int32_t refuse_term(const struct resolver *resolver, const char *name)
{
    if (is_one_of(name, unsupported_terms))
        return fail("perf's term '%s' is not supported; pmusim's options apply to all events alike", name);
    if (!resolver->pmu)
        return fail("a generic or raw event takes only period, freq, name, config1 and config2, not '%s'",
                    name);
    if (is_unmodelled(resolver, name))
        return refuse_unmodelled(name);
    struct nearest nearest = {.word = name};
    offer_entries(resolver, resolver->catalog->format, resolver->pmu, &nearest);
    offer_entries(resolver, resolver->catalog->event, resolver->pmu, &nearest);
    for (const char *const *term = sampling_terms; *term; term++)
        nearest_offer(&nearest, *term);
    nearest_offer(&nearest, config_words[0]);
    if (nearest.best)
        return fail("%s has no term or event '%s' here; did you mean %s?", resolver->pmu, name, nearest.best);
    return fail("%s has no term or event '%.80s' on this CPU", resolver->pmu, name);
}

// Returns 1 if there is no such term.
static int32_t apply_term(const struct resolver *resolver, const char *name, const char *text)
{
    struct perf_event_attr *attr = &resolver->event->attr;
    if (is_one_of(name, sampling_terms))
        return apply_sampling_term(resolver->event, name, text);
    struct format format = {config_word(attr, name), UINT64_MAX};
    if (format.word)
        return resolver->pmu || format.word != &attr->config ? deposit(format, name, text) : 1;
    const char *bits = find_entry(resolver, resolver->catalog->format, resolver->pmu, name);
    if (!bits)
        return 1;
    return parse_format(attr, bits, &format) < 0 ? -1 : deposit(format, name, text);
}

static int32_t apply_definition(struct resolver *resolver, const char *definition)
{
    char *copy = format_text("%s", definition);
    int32_t status = 0;
    for (char *terms = copy; terms && status == 0;) {
        char *text = cut_at(&terms, ',');
        const char *name = cut_at(&text, '=');
        status = apply_term(resolver, name, text);
    }
    free(copy);
    resolver->has_name = true;
    return status <= 0 ? status : fail("the driver's definition '%s' is not understood", definition);
}

// A name among the terms, as in cpu/mem-loads/, cpu/r1e/ or cpu/cycles/.
static int32_t apply_name(struct resolver *resolver, const char *name)
{
    struct perf_event_attr *attr = &resolver->event->attr;
    const char *definition = find_entry(resolver, resolver->catalog->event, resolver->pmu, name);
    struct perf_event_attr found = {0};
    bool core = resolver->pmu && attr->type == PERF_TYPE_RAW;
    if (!definition && !(resolver->pmu && raw_event_find(name, &found)) &&
        !(core && generic_event_find(name, &found)))
        return refuse_term(resolver, name);
    if (resolver->has_name)
        return fail("'%s' names a second event; separate events with a comma outside the slashes", name);
    if (definition)
        return apply_definition(resolver, definition);
    if (found.type != PERF_TYPE_RAW) {
        if (attr->config)
            return fail("the generic event %s cannot be combined with format terms", name);
        attr->type = found.type;
        resolver->pmu = NULL;
    }
    attr->config |= found.config;
    resolver->has_name = true;
    return 0;
}

static int32_t note_term(struct resolver *resolver, const char *name)
{
    if (!*name)
        return fail("a term between the slashes is empty");
    if (resolver->given_count == MAX_TERMS)
        return fail("an event may have at most %d terms", MAX_TERMS);
    for (size_t i = 0; i < resolver->given_count; i++)
        if (strcasecmp(name, resolver->given[i]) == 0)
            return fail("the term '%s' is given twice", name);
    resolver->given[resolver->given_count++] = name;
    return 0;
}

static int32_t apply_terms(struct resolver *resolver, char *terms)
{
    while (terms) {
        char *text = cut_at(&terms, ',');
        const char *name = cut_at(&text, '=');
        int32_t status = note_term(resolver, name) < 0 ? -1 : apply_term(resolver, name, text);
        if (status > 0)
            status = text ? refuse_term(resolver, name) : apply_name(resolver, name);
        if (status < 0)
            return -1;
    }
    return 0;
}

static int32_t refuse_name(const struct resolver *resolver, const char *name, bool has_terms)
{
    const struct event_catalog *catalog = resolver->catalog;
    if (is_software_event(name))
        return fail("%s is a software event, and of those only cpu-clock and task-clock are modelled", name);
    if (is_unmodelled(resolver, name))
        return refuse_unmodelled(name);
    struct nearest nearest = {.word = name};
    generic_event_offer(&nearest);
    const char *pmu = NULL;
    uint32_t type = 0;
    for (size_t i = 0; catalog->pmu(catalog->context, i, &pmu, &type); i++) {
        if (strcasecmp(name, pmu) == 0)
            return fail("%s is a PMU, so it needs slashes around its terms, as in %s//", pmu, pmu);
        nearest_offer(&nearest, pmu);
        offer_entries(resolver, catalog->event, pmu, &nearest);
    }
    const char *kind = has_terms ? "PMU or event" : "event";
    if (nearest.best)
        return fail("no %s '%s' is known for this CPU; did you mean %s?", kind, name, nearest.best);
    return fail("no %s '%.80s' is known for this CPU; if the chip has it, it is not modelled; see 'pmusim "
                "list events'",
                kind, name);
}

static int32_t resolve_name(struct resolver *resolver, const char *name, bool has_terms)
{
    const struct event_catalog *catalog = resolver->catalog;
    struct perf_event_attr *attr = &resolver->event->attr;
    if (generic_event_find(name, attr) || raw_event_find(name, attr))
        return 0;
    const char *pmu = NULL;
    for (size_t i = 0; has_terms && catalog->pmu(catalog->context, i, &pmu, &attr->type); i++) {
        if (strcasecmp(name, pmu) == 0) {
            resolver->pmu = pmu;
            return 0;
        }
    }
    for (size_t i = 0; catalog->pmu(catalog->context, i, &pmu, &attr->type); i++) {
        const char *definition = find_entry(resolver, catalog->event, pmu, name);
        if (definition) {
            resolver->pmu = pmu;
            return apply_definition(resolver, definition);
        }
    }
    return refuse_name(resolver, name, has_terms);
}

int32_t event_resolve(struct parsed_event *event, const char *name, char *terms,
                      const struct event_catalog *catalog)
{
    struct resolver resolver = {.catalog = catalog, .event = event};
    if (resolve_name(&resolver, name, terms != NULL) < 0)
        return -1;
    return apply_terms(&resolver, terms && *terms ? terms : NULL);
}
