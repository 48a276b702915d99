// The options that skew and sweep share, and record has not.
#include "sim/tools/cli/options.h"
#include "sim/truth/samplers/bank.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEY_SAMPLER = 0x300,
    KEY_ATTRIBUTION,
};

static uint32_t parse_sampler(const char *name, size_t length)
{
    size_t count = 0;
    for (; sampler_table[count]; count++)
        if (strlen(sampler_table[count]->name) == length &&
            strncasecmp(name, sampler_table[count]->name, length) == 0)
            return UINT32_C(1) << count;
    if (length == strlen("all") && strncasecmp(name, "all", length) == 0)
        return (UINT32_C(1) << count) - 1;
    char known[MAX_SAMPLERS * CODE_TEXT_SIZE] = "";
    for (size_t index = 0; index < count; index++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s, ", sampler_table[index]->name);
    usage_error("there is no sampler '%.*s'; use %sor all; next-commit is like PEBS", (int)length, name,
                known);
}

static uint32_t parse_attribution(const char *name)
{
    for (uint32_t attribution = 0; attribution < ATTRIBUTION_COUNT; attribution++)
        if (strcasecmp(name, attribution_names[attribution]) == 0)
            return attribution;
    usage_error("--attribution must be oldest or tip, not '%.40s'", name);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct recipe *recipe = state->input;
    if (key == KEY_ATTRIBUTION) {
        recipe->attribution = parse_attribution(text);
        return 0;
    }
    if (key != KEY_SAMPLER)
        return ARGP_ERR_UNKNOWN;
    for (const char *name = text;; name++) {
        size_t length = strcspn(name, ",");
        recipe->samplers |= parse_sampler(name, length);
        name += length;
        if (!*name)
            return 0;
    }
}

const struct argp analysis_options = {
    .options =
        (const struct argp_option[]){
            {"sampler", KEY_SAMPLER, "NAME", 0,
             "Also judge a sampler that the chip lacks: tip, next-commit (as PEBS), last-commit, dispatch, "
             "or "
             "all; repeatable",
             0},
            {"attribution", KEY_ATTRIBUTION, "RULE", 0,
             "Which instruction a cycle truly belongs to: oldest (the default), or tip", 0},
            {0},
        },
    .parser = parse_option,
};
