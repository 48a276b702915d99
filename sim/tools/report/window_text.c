// The explanation of one sample, for a terminal.
#include "sim/base/error.h"
#include "sim/tools/report/window.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CONTEXT_ROWS = 8, // shown on each side of a mark
    MIN_FOLDED_ROWS = 8,
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static const char *window_role_name(const struct window *window, enum role role)
{
    return role == ROLE_TRIGGER ? "trigger" : role == ROLE_NIP ? "NIP" : window->view->name;
}

static void add_note(char **notes, const char *note)
{
    char *longer = format_text("%s%s%s", *notes, **notes ? ", " : "", note);
    free(*notes);
    *notes = longer;
}

char *window_row_notes(const struct window *window, const struct window_row *row)
{
    static const struct {
        uint32_t signal;
        enum stage stage; // from which it has happened
        const char *note;
    } mishaps[] = {
        {DETAIL_TAGGED, STAGE_DISPATCH, "marked"},
        {DETAIL_FUSED, STAGE_DISPATCH, "fused"},
        {SIGNAL_L1I_MISS, STAGE_FETCH, "fetch miss"},
        {SIGNAL_DERAT_MISS, STAGE_ISSUE, "translation miss"},
        {SIGNAL_DATA_FROM_L2, STAGE_ISSUE, "from L2"},
        {SIGNAL_DATA_FROM_L3, STAGE_ISSUE, "from L3"},
        {SIGNAL_DATA_FROM_MEMORY, STAGE_ISSUE, "from memory"},
        {DETAIL_LINE_PENDING, STAGE_ISSUE, "waits for a line"},
        {SIGNAL_STORE_MISS, STAGE_ISSUE, "store miss"},
        {SIGNAL_MISPREDICT, STAGE_FINISH, "mispredicted"},
    };
    char *notes = allocate(1, 1);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        if (row->roles[role])
            add_note(&notes, window_role_name(window, role));
    if (row->flushed || row->stages[STAGE_FETCH] == NEVER)
        add_note(&notes, row->flushed ? "flushed" : "not yet fetched");
    for (size_t index = 0; index < sizeof mishaps / sizeof mishaps[0]; index++)
        if (row->signals & SIGNAL_BIT(mishaps[index].signal) && row->stages[mishaps[index].stage] != NEVER)
            add_note(&notes, mishaps[index].note);
    return notes;
}

static void print_points(const struct window *window, FILE *stream)
{
    const struct code_map *code = window->session->machine.code;
    fprintf(stream, "\nSample %" PRIu64 " of %s on %s reports 0x%" PRIx64 "\n\n", window->number,
            window->event->name, window->session->config.name, window->ip);
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        const struct window_point *point = &window->points[role];
        char name[CODE_TEXT_SIZE];
        code_map_name(code, point->where, name);
        fprintf(stream, "%-8s", window_role_name(window, role));
        if (point->truth.known)
            fprintf(stream, "seq %" PRIu64 ", cycle %" PRIu64 ", 0x%" PRIx64 " %s\n", point->truth.seq,
                    point->truth.cycle, point->truth.address, name);
        else
            fputs("none\n", stream);
    }
}

// ---- The table

struct milestone {
    uint64_t cycle;
    const char *text;
};

enum {
    MILESTONES = 4
};

static void list_milestones(const struct window *window, struct milestone milestones[MILESTONES])
{
    const struct truth_point *trigger = &window->points[ROLE_TRIGGER].truth;
    milestones[0] = (struct milestone){trigger->known ? trigger->cycle : NEVER, window->view->overflow};
    milestones[1] = (struct milestone){window->alert, window->view->alert};
    milestones[2] = (struct milestone){window->interrupt, "the interrupt line rises"};
    milestones[3] = (struct milestone){window->points[ROLE_NIP].truth.cycle, "the core takes the interrupt"};
}

// Whether the milestone stands just above that row, which is below all that have completed by then.
static bool stands_above(const struct window *window, struct milestone milestone, size_t index)
{
    const struct window_row *row = &window->rows[index];
    bool row_later =
        row->end > milestone.cycle || (row->end == milestone.cycle && row->stages[STAGE_COMPLETE] == NEVER);
    if (!row_later || !index)
        return row_later;
    row--;
    return row->end < milestone.cycle || row->stages[STAGE_COMPLETE] == milestone.cycle;
}

static int64_t after_overflow(const struct window *window, uint64_t cycle)
{
    return (int64_t)(cycle - window->points[ROLE_TRIGGER].truth.cycle);
}

static void print_row(const struct window *window, const struct window_row *row, FILE *stream)
{
    char name[CODE_TEXT_SIZE];
    char text[CODE_TEXT_SIZE];
    code_map_name(window->session->machine.code, row->where, name);
    code_map_disassemble(window->session->machine.code, row->where, text);
    fprintf(stream, "%10" PRIu64, row->seq);
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (row->stages[stage] == NEVER)
            fprintf(stream, " %8s", "-");
        else
            fprintf(stream, " %8" PRId64, after_overflow(window, row->stages[stage]));
    }
    char *notes = window_row_notes(window, row);
    bool has_role = row->roles[ROLE_TRIGGER] || row->roles[ROLE_SAMPLED] || row->roles[ROLE_NIP];
    if (*notes)
        fprintf(stream, "  %-26s %-26s %s %s\n", name, text, has_role ? "<==" : "   ", notes);
    else
        fprintf(stream, "  %-26s %s\n", name, text);
    free(notes);
}

// The rows near a mark, a gap or an end, and those of a run too short to fold. The caller frees the result.
static bool *choose_rows(const struct window *window, const struct milestone *milestones)
{
    bool *shown = allocate(window->row_count, sizeof *shown);
    size_t hidden_from = 0;
    for (size_t index = 0; index < window->row_count; index++) {
        const struct window_row *row = &window->rows[index];
        bool marked = row->roles[ROLE_TRIGGER] || row->roles[ROLE_SAMPLED] || row->roles[ROLE_NIP];
        for (size_t milestone = 0; milestone < MILESTONES; milestone++)
            marked |= stands_above(window, milestones[milestone], index);
        if (!marked)
            continue;
        size_t from =
            index < hidden_from + MIN_FOLDED_ROWS + CONTEXT_ROWS ? hidden_from : index - CONTEXT_ROWS;
        hidden_from = index + CONTEXT_ROWS + 1;
        for (size_t near = from; near < hidden_from && near < window->row_count; near++)
            shown[near] = true;
    }
    return shown;
}

static void print_folded(FILE *stream, uint64_t *count, const char *kind)
{
    if (*count)
        fprintf(stream, "%10s %" PRIu64 " more instruction%s%s\n", "...", *count, plural(*count), kind);
    *count = 0;
}

static void print_table(const struct window *window, FILE *stream)
{
    struct milestone milestones[MILESTONES];
    list_milestones(window, milestones);
    bool *shown = choose_rows(window, milestones);
    fprintf(stream, "\nCycles count from %" PRIu64 ", the %s.\n%10s %8s %8s %8s %8s %8s\n",
            window->points[ROLE_TRIGGER].truth.cycle, milestones[0].cycle == NEVER ? "interrupt" : "overflow",
            "seq", "fetch", "dispatch", "issue", "finish", "complete");
    uint64_t folded = 0;
    for (size_t index = 0; index < window->row_count; index++) {
        folded += window->rows[index].left_out + !shown[index];
        if (!shown[index])
            continue;
        print_folded(stream, &folded, "");
        for (const struct milestone *milestone = milestones; milestone < milestones + MILESTONES; milestone++)
            if (stands_above(window, *milestone, index))
                fprintf(stream, "---------- cycle %" PRId64 ", %s\n",
                        after_overflow(window, milestone->cycle), milestone->text);
        print_row(window, &window->rows[index], stream);
    }
    print_folded(stream, &folded, ", flushed");
    free(shown);
}

// ---- The sentences

static void print_distance(const struct window *window, enum role role, FILE *stream)
{
    const struct window_point *trigger = &window->points[ROLE_TRIGGER];
    const struct window_point *point = &window->points[role];
    const struct code_map *code = window->session->machine.code;
    int64_t skew = (int64_t)(point->truth.seq - trigger->truth.seq);
    uint64_t distance = (uint64_t)llabs(skew);
    if (!skew)
        fputs(point->truth.address == trigger->truth.address
                  ? "the trigger itself"
                  : "the one that ran in place of the flushed trigger",
              stream);
    else
        fprintf(stream, "%" PRIu64 " instruction%s %s the trigger", distance, plural(distance),
                skew < 0 ? "before" : "after");
    bool elsewhere = code_map_function(code, point->where) != code_map_function(code, trigger->where);
    fputs(elsewhere ? ", in another function.\n" : ".\n", stream);
}

static void print_why_trigger(const struct window *window, FILE *stream)
{
    struct signal_choice choice = window->event->truth.choice;
    const char *when = window->session->recipe.attribution
                           ? "a cycle, which belongs to the cause of a flush, or else to the next to complete"
                       : is_cycle_signal(choice.signal)
                           ? "a cycle, which belongs to the oldest instruction that had not completed"
                       : !is_speculative(choice) ? "counted as the trigger completed"
                       : choice.signal < SIGNAL_DISPATCH
                           ? "counted as the trigger was fetched, long before it could complete"
                       : choice.signal <= SIGNAL_OP
                           ? "counted as the trigger was dispatched, before it could complete"
                           : "counted as the trigger reached for its data, before it could complete";
    fprintf(stream, "The event that ended the period was %s.\n", when);
}

static void print_why_sampled(const struct window *window, FILE *stream)
{
    if (!window->points[ROLE_SAMPLED].truth.known) {
        fprintf(stream, "%s\n", window->view->nothing_sampled);
        return;
    }
    struct sampled_story story = {window->event->truth.choice, window->alert != NEVER,
                                  after_overflow(window, window->alert)};
    window->view->print_why_sampled(&story, stream);
    print_distance(window, ROLE_SAMPLED, stream);
}

static void print_why_nip(const struct window *window, FILE *stream)
{
    uint64_t taken = window->points[ROLE_NIP].truth.cycle;
    size_t flushed = 0;
    for (const struct window_row *row = window->rows; row < window->rows + window->row_count; row++)
        flushed += row->flushed && row->end == taken;
    bool alerts = window->view->alert;
    uint64_t cause = alerts ? window->alert : window->points[ROLE_TRIGGER].truth.cycle;
    if (window->interrupt <= taken && cause <= window->interrupt)
        fprintf(stream, "The interrupt line rose %" PRIu64 " cycle%s after the %s (pmu.interrupt_delay).\n",
                window->interrupt - cause, plural(window->interrupt - cause), alerts ? "alert" : "overflow");
    uint64_t completions = 0; // the cycles that had one; with interrupts on, the core stops at the first
    for (const struct wire_frame *frame = window->frames; frame < window->frames + window->frame_count;
         frame++)
        completions +=
            frame->cycle > window->interrupt && frame->cycle <= taken && frame->values[WIRE_COMPLETIONS];
    if (window->interrupt < taken)
        fprintf(stream, "The core took it %" PRIu64 " cycle%s later%s.\n", taken - window->interrupt,
                plural(taken - window->interrupt),
                completions > 1 ? ", since interrupts were off in between"
                : completions   ? ", when its oldest instruction completed"
                                : "");
    fprintf(stream, "It flushed %zu instruction%s. NIP, where it will go on, is ", flushed, plural(flushed));
    print_distance(window, ROLE_NIP, stream);
}

static void print_reasons(const struct window *window, FILE *stream)
{
    fputc('\n', stream);
    if (!window->points[ROLE_TRIGGER].truth.known) {
        fputs("No overflow explains this sample, so it has no trigger and no skew.\n", stream);
        return;
    }
    print_why_trigger(window, stream);
    print_why_sampled(window, stream);
    print_why_nip(window, stream);
    if (window->reported == ROLE_COUNT) {
        fputs("The driver reported neither of these addresses.\n", stream);
        return;
    }
    fprintf(stream, "The driver reported the %s address, so the sample's skew is %" PRId64 ".\n",
            window_role_name(window, window->reported),
            (int64_t)(window->points[window->reported].truth.seq - window->points[ROLE_TRIGGER].truth.seq));
}

void window_print(const struct window *window, FILE *stream)
{
    print_points(window, stream);
    print_table(window, stream);
    print_reasons(window, stream);
}
