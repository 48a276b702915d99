// The table of parameters, and the parts of sim/config that work from it.
#pragma once

#include "sim/config/config.h"

enum value_kind {
    VALUE_COUNT,     // K, M and G are powers of 1,000
    VALUE_FREQUENCY, // the same, and may end in Hz
    VALUE_ENTRIES,   // K, M and G are powers of 1,024
    VALUE_BYTES,     // the same, and may end in B or iB
    VALUE_HEX,
    VALUE_SWITCH,
    VALUE_PMU,
};

struct parameter {
    const char *name; // SECTION.KEY
    size_t offset;    // in struct config
    const char *meaning;
    uint32_t pmus; // a bit for each enum pmu_generation that it applies to
    enum value_kind kind;
    uint64_t minimum, maximum;
    bool power_of_two;
    // With none of these, a file must give the key.
    const char *default_text;
    struct {
        uint32_t pmus;
        const char *text;
    } other_default;     // where that differs
    const char *refines; // an earlier row, which stands in unless this key is given with it or after it
};

// Where a value came from. A config has one for each row of the table.
struct config_origin {
    char *place;    // "FILE:LINE" or "--set ..."; NULL while the parameter has no value
    uint32_t layer; // an earlier layer wins
    enum provenance provenance;
    char *source;
};

enum {
    LAYER_SETTING,
    LAYER_FILE, // each base is one layer further
    LAYER_DEFAULT = 8,
};

#define SET_BY_THE_USER "set by the user"

extern const struct parameter parameters[];
extern const size_t parameter_count;

// Ignores letter case. For an unknown name it fails, suggesting the nearest.
const struct parameter *parameter_find(const char *name);

// `member` points into the config's chip or kernel.
const struct parameter *parameter_of_member(const struct config *config, const uint64_t *member);

uint64_t parameter_value(const struct config *config, const struct parameter *parameter);
struct config_origin *parameter_origin(const struct config *config, const struct parameter *parameter);
bool parameter_applies(const struct config *config, const struct parameter *parameter);

// Takes over the origin's strings. Does nothing else if an earlier layer has given the parameter.
void parameter_store(struct config *config, const struct parameter *parameter, uint64_t value,
                     struct config_origin origin);
void parameter_clear(struct config *config, const struct parameter *parameter);

// values.c
int32_t value_parse(const struct parameter *parameter, const char *text, uint64_t *value);
void value_format(const struct parameter *parameter, uint64_t value, char text[CONFIG_TEXT_SIZE]);
const char *pmu_name(uint64_t generation);
char *trim_spaces(char *text);

// file.c. Messages call the file `label`. `base` gets the bundled CPU that it starts from, or NULL.
int32_t config_read_file(struct config *config, const char *path, const char *label, uint32_t layer,
                         const char **base);

// cpus.c. Gives the entry of config_cpus with this name in any letter case, or fails.
const char *config_find_cpu(const char *name);

// validate.c. Checks the rules that join several parameters.
int32_t config_validate(const struct config *config);
