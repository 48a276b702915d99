// The part of the skew page that says where the cycles went.
#include "sim/base/error.h"
#include "sim/tools/report/html.h"
#include "sim/tools/report/skew_page.h"

#include <stdlib.h>
#include <string.h>

enum {
    FUNCTION_ROWS = 30,
    INSTRUCTION_ROWS = 20,
    FEWEST_ROWS = 5,
    LEAST_SHARE_PARTS = 500,
};

// Loads are blue, and darker the further they go. None of these is the colour of a source.
static const char *const colours[CAUSE_COUNT] = {
    [CAUSE_RETIRING] = "#a6d8a0",  [CAUSE_FRONT_END] = "#f3dd7e", [CAUSE_BAD_SPECULATION] = "#b2182b",
    [CAUSE_EXECUTION] = "#f4b393", [CAUSE_L1] = "#cdd3f5",        [CAUSE_L2] = "#9aa3e3",
    [CAUSE_L3] = "#5f66bd",        [CAUSE_MEMORY] = "#272a73",    [CAUSE_TLB] = "#8e3b9e",
    [CAUSE_STORE] = "#8c5a2b",     [CAUSE_SYSTEM] = "#6e7781",    [CAUSE_OTHER] = "#d0d7de"};

static int compare_stacks(const void *left, const void *right)
{
    const struct cycle_stack *a = left;
    const struct cycle_stack *b = right;
    if (cycle_stack_slots(a) != cycle_stack_slots(b))
        return cycle_stack_slots(a) > cycle_stack_slots(b) ? -1 : 1;
    return (a->where > b->where) - (a->where < b->where);
}

static void write_stack(const struct skew_page *page, const struct cycle_stack *stack, bool with_ipc)
{
    FILE *stream = page->stream;
    const struct topdown *topdown = &page->report->analysis.topdown;
    double slots = (double)cycle_stack_slots(stack);
    enum cause largest = CAUSE_RETIRING;
    fprintf(stream, "<tr><td>%.2f%%</td>", 100 * slots / (double)cycle_stack_slots(&topdown->total));
    if (with_ipc)
        fprintf(stream, "<td>%.2f</td>",
                (double)stack->instructions * (double)topdown->config->core.dispatch_width / slots);
    fputs("<td><div class=\"stack\">", stream);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        double share = 100 * (double)stack->slots[cause] / slots;
        largest = stack->slots[cause] > stack->slots[largest] ? cause : largest;
        if (stack->slots[cause])
            fprintf(stream, "<i style=\"width:%.2f%%;background:%s\" title=\"%s: %.1f%%\"></i>", share,
                    colours[cause], cause_names[cause].key, share);
    }
    fprintf(stream, "</div></td><td style=\"text-align:left\">%s %.0f%%</td>", cause_names[largest].key,
            100 * (double)stack->slots[largest] / slots);
}

// Returns how many are worth a row.
static size_t sort_stacks(const struct skew_page *page, struct cycle_stack *rows, size_t count, size_t most)
{
    uint64_t least = cycle_stack_slots(&page->report->analysis.topdown.total) / LEAST_SHARE_PARTS;
    size_t shown = 0;
    if (count)
        qsort(rows, count, sizeof *rows, compare_stacks);
    while (shown < count && shown < most &&
           cycle_stack_slots(&rows[shown]) > (shown < FEWEST_ROWS ? 0 : least))
        shown++;
    return shown;
}

static void write_functions(const struct skew_page *page, const struct topdown *topdown)
{
    FILE *stream = page->stream;
    struct stack_table functions = {0};
    for (size_t index = 0; index < topdown->instructions.count; index++) {
        const struct cycle_stack *row = &topdown->instructions.rows[index];
        cycle_stack_add(stack_table_row(&functions, code_map_function(page->code, row->where)), row);
    }
    fputs(
        "<div class=\"wide\"><table class=\"stacks\">\n<tr><th>cycles</th><th>IPC</th><th class=\"text\">by "
        "cause</th><th class=\"text\">largest</th><th class=\"text\">function</th></tr>\n",
        stream);
    write_stack(page, &topdown->total, true);
    fputs("<td class=\"text\"><b>the whole run</b></td></tr>\n", stream);
    size_t shown = sort_stacks(page, functions.rows, functions.count, FUNCTION_ROWS);
    for (size_t index = 0; index < shown; index++) {
        write_stack(page, &functions.rows[index], true);
        fputs("<td class=\"code name\">", stream);
        page_function_name(page, functions.rows[index].where);
        fputs("</td></tr>\n", stream);
    }
    fputs("</table></div>\n", stream);
    if (shown < functions.count)
        fprintf(stream, "<p class=\"note\">Functions with fewer cycles are left out: %zu.</p>\n",
                functions.count - shown);
    stack_table_free(&functions);
}

static void write_instructions(const struct skew_page *page, const struct stack_table *instructions)
{
    FILE *stream = page->stream;
    struct cycle_stack *rows = allocate(instructions->count + 1, sizeof *rows);
    for (size_t index = 0; index < instructions->count; index++)
        rows[index] = instructions->rows[index];
    fputs(
        "<h3>The hottest instructions</h3>\n<div class=\"wide\"><table class=\"stacks\">\n<tr><th>cycles</th>"
        "<th class=\"text\">by cause</th><th class=\"text\">largest</th><th class=\"text\">place</th>"
        "<th class=\"text\">instruction</th></tr>\n",
        stream);
    size_t shown = sort_stacks(page, rows, instructions->count, INSTRUCTION_ROWS);
    for (size_t index = 0; index < shown; index++) {
        write_stack(page, &rows[index], false);
        page_instruction(page, rows[index].where);
        fputs("</tr>\n", stream);
    }
    fputs("</table></div>\n", stream);
    free(rows);
}

void page_cycles(const struct skew_page *page)
{
    FILE *stream = page->stream;
    const struct topdown *topdown = &page->report->analysis.topdown;
    fputs("<h2 id=\"cycles\">Where the cycles went</h2>\n", stream);
    if (!cycle_stack_slots(&topdown->total)) {
        fputs("<p>No cycle was measured.</p>\n", stream);
        return;
    }
    fputs("<p>This is the model's own account, and comes from no sample. Each cycle has as many slots as the "
          "core can dispatch ops. An op that completes fills one, and the rest go to the oldest instruction "
          "that is waiting, or to the branch that was mispredicted before it.</p>\n<p class=\"legend\">",
          stream);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        fputs("<span title=\"", stream);
        html_text(stream, cause_names[cause].meaning);
        fprintf(stream, "\"><i class=\"key\" style=\"--c:%s\"></i>%s</span> ", colours[cause],
                cause_names[cause].key);
    }
    fputs("</p>\n", stream);
    write_functions(page, topdown);
    write_instructions(page, &topdown->instructions);
}
