// The exact profile as the text that AutoFDO's tools read with --profiler=text: executed ranges, single
// addresses and taken branches, each after their number. Addresses count from the start of the program's
// image.
#include "sim/base/error.h"
#include "sim/tools/report/skew_profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct image {
    const struct code_map *code;
    const char *name;
};

static bool find_offset(const struct image *image, location where, uint64_t *offset)
{
    struct code_place place = code_map_place(image->code, where);
    uint64_t base = 0;
    if (!place.symbols || strcmp(place.file, image->name) != 0 ||
        !symbols_address_of_mapping(place.symbols, 0, 1, 0, &base))
        return false;
    *offset = place.address - base;
    return true;
}

// Neighbours in one function that ran equally often make one range.
static struct tally find_ranges(const struct image *image, const struct tally *executions)
{
    struct tally ranges = {0};
    struct tally_entry *sorted = tally_sorted(executions);
    const struct tally_entry *end = sorted + executions->size;
    for (const struct tally_entry *first = sorted, *last = NULL; first < end; first = last + 1) {
        location function = code_map_function(image->code, first->key);
        last = first;
        while (last + 1 < end && last[1].key == last->key + last->subkey && last[1].count == last->count &&
               code_map_function(image->code, last[1].key) == function)
            last++;
        uint64_t offset = 0;
        if (find_offset(image, first->key, &offset))
            tally_add(&ranges, offset, offset + (last->key - first->key), first->count);
    }
    free(sorted);
    return ranges;
}

static struct tally find_branches(const struct image *image, const struct tally *edges)
{
    struct tally branches = {0};
    TALLY_FOR_EACH (edge, edges) {
        uint64_t from = 0;
        uint64_t to = 0;
        if (find_offset(image, edge->key, &from) && find_offset(image, edge->subkey, &to))
            tally_add(&branches, from, to, edge->count);
    }
    return branches;
}

// Frees the pairs.
static void write_pairs(FILE *stream, struct tally pairs, const char *between)
{
    struct tally_entry *sorted = tally_sorted(&pairs);
    fprintf(stream, "%zu\n", pairs.size);
    for (const struct tally_entry *entry = sorted; entry < sorted + pairs.size; entry++)
        fprintf(stream, "%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", entry->key, between, entry->subkey,
                entry->count);
    free(sorted);
    tally_free(&pairs);
}

void profile_write_autofdo(const struct skew_report *report, FILE *stream)
{
    const char *program = report->session->recipe.arguments[0];
    char *real = realpath(program, NULL);
    const struct image image = {report->session->machine.code, basename(real ? real : program)};
    struct tally ranges = find_ranges(&image, &report->analysis.executions);
    if (!ranges.size)
        warning("no instruction of %s itself ran while it was measured, so the AutoFDO profile is empty",
                program);
    write_pairs(stream, ranges, "-");
    fputs("0\n", stream);
    write_pairs(stream, find_branches(&image, &report->skew.truth->flow.edges), "->");
    free(real);
}
