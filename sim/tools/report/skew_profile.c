#include "sim/tools/report/skew_profile.h"

#include "sim/base/error.h"
#include "sim/tools/report/csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct profile_table profile_table(const struct skew_report *report, const struct source_summary *summaries,
                                   size_t summary_count, bool by_function)
{
    // The exact profile first.
    struct tally profiles[1 + SOURCE_COUNT] = {0};
    double totals[1 + SOURCE_COUNT] = {0};
    struct tally places = {0};
    for (size_t index = 0; index <= summary_count; index++) {
        const struct tally *profile =
            index ? &summaries[index - 1].source->profile : &report->skew.event->profile;
        profiles[index] =
            by_function ? profile_by_function(report->session->machine.code, profile) : *profile;
        totals[index] = (double)tally_total(profile);
        TALLY_FOR_EACH (entry, &profiles[index])
            tally_add(&places, entry->key, 0, 1);
    }
    struct profile_table table = {allocate(places.size, sizeof *table.rows), 0};
    TALLY_FOR_EACH (entry, &places) {
        struct profile_row *row = &table.rows[table.count++];
        row->where = entry->key;
        uint64_t events = tally_get(&profiles[0], row->where, 0);
        row->truth = events ? (double)events / totals[0] : 0;
        for (size_t index = 1; index <= SOURCE_COUNT; index++)
            row->sampled[index - 1] = (double)tally_get(&profiles[index], row->where, 0) / totals[index];
    }
    for (size_t index = 0; by_function && index <= summary_count; index++)
        tally_free(&profiles[index]);
    tally_free(&places);
    profile_sort(table, BY_ADDRESS);
    return table;
}

static int compare_rows(const void *left, const void *right)
{
    const struct profile_row *a = left;
    const struct profile_row *b = right;
    if (a->rank != b->rank)
        return a->rank > b->rank ? -1 : 1;
    return (a->where > b->where) - (a->where < b->where);
}

void profile_sort(struct profile_table table, enum profile_order order)
{
    for (struct profile_row *row = table.rows; row < table.rows + table.count; row++) {
        // fmax() passes over NAN.
        row->rank = order == BY_ADDRESS  ? 0
                    : order == BY_WEIGHT ? row->truth
                                         : fmax(fabs(row->sampled[0] - row->truth), 0);
        for (size_t index = 0; order == BY_WEIGHT && index < SOURCE_COUNT; index++)
            row->rank = fmax(row->rank, row->sampled[index]);
    }
    qsort(table.rows, table.count, sizeof *table.rows, compare_rows);
}

static void write_place(const struct code_map *code, location where, FILE *stream)
{
    struct code_place place = code_map_place(code, where);
    csv_text(stream, place.file);
    fprintf(stream, ",0x%" PRIx64 ",", place.address);
    if (place.function) {
        csv_text(stream, place.function->name);
        fprintf(stream, ",%" PRIu64 ",", place.address - place.function->start);
    } else {
        fputs(",,", stream);
    }
}

static void write_counts(const struct code_map *code, const struct tally *counts, uint64_t unit, bool edges,
                         FILE *stream)
{
    struct tally_entry *sorted = tally_sorted(counts);
    for (const struct tally_entry *entry = sorted; entry < sorted + counts->size; entry++) {
        fputs(edges ? "edge," : "instruction,", stream);
        write_place(code, entry->key, stream);
        if (edges)
            write_place(code, entry->subkey, stream);
        else
            fputs(",,,,", stream);
        if (unit == 1)
            fprintf(stream, "%" PRIu64 "\n", entry->count);
        else
            fprintf(stream, "%.3f\n", (double)entry->count / (double)unit);
    }
    free(sorted);
}

void profile_write_csv(const struct skew_report *report, FILE *stream)
{
    const struct machine *machine = &report->session->machine;
    fputs("kind,file,address,symbol,offset,to_file,to_address,to_symbol,to_offset,count\n", stream);
    write_counts(machine->code, &report->skew.event->profile, truth_profile_unit(report->skew.event), false,
                 stream);
    write_counts(machine->code, &machine->cpu->truth.flow.edges, 1, true, stream);
}
