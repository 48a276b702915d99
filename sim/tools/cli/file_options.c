// The options that shape a perf.data and change no sample.
#include "sim/tools/cli/options.h"
#include "traces/perf_data.h"

#include <string.h>

enum {
    KEY_BYTE_ORDER = 0x180,
    KEY_SWITCH_EVENTS,
    KEY_BUILDID_MMAP,
};

static uint64_t parse_level(const char *text)
{
    uint64_t level = text ? parse_number("-z", text, 1) : 1;
    if (level > PERF_DATA_MAX_COMPRESSION)
        usage_error("-z needs a level from 1 to %d, not \"%s\"", PERF_DATA_MAX_COMPRESSION, text);
    return level;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct recipe *recipe = state->input;
    switch (key) {
    case 'z':
        recipe->compression_level = parse_level(text);
        return 0;
    case KEY_BYTE_ORDER:
        recipe->big_endian_file = strcasecmp(text, "big") == 0;
        if (!recipe->big_endian_file && strcasecmp(text, "little") != 0)
            usage_error("--byte-order needs little or big, not \"%s\"", text);
        return 0;
    case KEY_SWITCH_EVENTS:
        recipe->switch_events = true;
        return 0;
    case KEY_BUILDID_MMAP:
        recipe->build_ids_in_mappings = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp file_options = {
    .options =
        (const struct argp_option[]){
            {"compression-level", 'z', "N", OPTION_ARG_OPTIONAL,
             "Compress the records with zstd, at level 1 (the default) to 22", 0},
            {"byte-order", KEY_BYTE_ORDER, "ORDER", 0,
             "Write the file as a little-endian (the default) or big-endian machine would: little or big", 0},
            {"switch-events", KEY_SWITCH_EVENTS, NULL, 0, "Record context switches", 0},
            {"buildid-mmap", KEY_BUILDID_MMAP, NULL, 0, "Put build ids in the mappings, not in the header",
             0},
            {0},
        },
    .parser = parse_option,
};
