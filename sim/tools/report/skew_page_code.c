// The parts of the skew page that speak of the program's code.
#include "sim/base/error.h"
#include "sim/tools/report/html.h"
#include "sim/tools/report/skew_page.h"
#include "sim/tools/report/source_lines.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// These bound the page. A byte of text may take six when escaped, so a listed row with its source line
// stays under 2 KB.
enum {
    FUNCTION_ROWS = 30,
    FEWEST_FUNCTIONS = 8,
    FEWEST_SAMPLES = 5,
    WORST_ROWS = 15,
    EDGE_ROWS = 20,
    LISTED_FUNCTIONS = 15,
    OPEN_FUNCTIONS = 1,
    LISTED_ROWS = 120, // for each function
    NAME_SIZE = 100,
    FILE_NAME_SIZE = 40,
    SOURCE_TEXT_SIZE = 110,
    MAX_FILLED_GAP = 24, // bytes of instructions without events that are listed all the same
};

void page_function_name(const struct skew_page *page, location where)
{
    struct code_place place = code_map_place(page->code, where);
    page_text(page, place.function ? place.function->name : "[no symbol]", NAME_SIZE);
    if (!place.function && place.address)
        fprintf(page->stream, " at 0x%" PRIx64, place.address);
}

void page_instruction(const struct skew_page *page, location where)
{
    char text[CODE_TEXT_SIZE];
    code_map_name(page->code, where, text);
    html_element(page->stream, "td", "code name", text);
    code_map_disassemble(page->code, where, text);
    html_element(page->stream, "td", "code", text);
}

static void begin_table(const struct skew_page *page, const char *style, const char *headings)
{
    fprintf(page->stream,
            "<div class=\"wide\"><table class=\"%s\">\n<tr><th><i class=\"key truth\"></i>exact</th>", style);
    page_source_headings(page);
    fprintf(page->stream, "%s</tr>\n", headings);
}

// `samples` is 0 for a share that needs no interval.
static void write_share(const struct skew_page *page, const char *style, double share, double largest,
                        double samples)
{
    const double least_shown = 0.00005;
    if (!(share > 0)) {
        fputs("<td class=\"bar\" style=\"--w:0\"></td>", page->stream);
        return;
    }
    fprintf(page->stream, "<td class=\"bar %s\" style=\"--w:%.0f%%\"", style, 100 * share / largest);
    struct interval interval = share_interval(share, samples);
    if (!isnan(interval.low))
        fprintf(page->stream, " title=\"%.2f%% to %.2f%%\"", 100 * interval.low, 100 * interval.high);
    if (share < least_shown)
        fputs(">&lt;0.01%</td>", page->stream);
    else
        fprintf(page->stream, ">%.2f%%</td>", 100 * share);
}

static void write_shares(const struct skew_page *page, const struct profile_row *row, double largest)
{
    fputs("<tr>", page->stream);
    write_share(page, "truth", row->truth, largest, 0);
    for (size_t index = 0; index < page->count; index++) {
        char style[sizeof "s4294967295"];
        snprintf(style, sizeof style, "s%u", page->summaries[index].kind);
        write_share(page, style, row->sampled[index], largest, page->summaries[index].effective_samples);
    }
}

static void write_left_out(const struct skew_page *page, struct profile_table table, size_t shown,
                           const char *kind)
{
    double truth = 0;
    double reported = 0;
    for (size_t index = shown; index < table.count; index++) {
        truth += table.rows[index].truth;
        reported += fmax(table.rows[index].sampled[0], 0);
    }
    if (shown < table.count)
        fprintf(page->stream,
                "<p class=\"note\">Left out: %zu more %s, with %.2f%% of the events and %.2f%% of the "
                "reported samples. "
                "<code>--profile FILE</code> writes every exact count.</p>\n",
                table.count - shown, kind, 100 * truth, 100 * reported);
}

// How many of the weightiest functions are worth a row.
static size_t count_notable(struct profile_table functions, size_t most)
{
    const double least_share = 0.0005;
    size_t count = 0;
    while (count < MIN(functions.count, most) &&
           (count < FEWEST_FUNCTIONS || functions.rows[count].rank >= least_share))
        count++;
    return count;
}

// A stray sample in a cold function is no evidence.
static bool is_significant(const struct profile_row *row, struct interval interval, double samples)
{
    return (row->truth < interval.low || row->truth > interval.high) &&
           fmax(row->truth, row->sampled[0]) * samples >= FEWEST_SAMPLES;
}

static void write_functions(const struct skew_page *page, struct profile_table functions)
{
    FILE *stream = page->stream;
    fputs("<h2 id=\"functions\">The profile by function</h2>\n<p>Each function's share of the events, "
          "counted exactly, and of the samples. "
          "Point at any sampled share to see its interval.</p>\n",
          stream);
    begin_table(page, "functions",
                "<th>reported − exact</th><th class=\"text\">95% interval</th><th "
                "class=\"text\">function</th><th class=\"text\">file</th>");
    size_t shown = count_notable(functions, FUNCTION_ROWS);
    for (size_t index = 0; index < shown; index++) {
        const struct profile_row *row = &functions.rows[index];
        struct interval interval = share_interval(row->sampled[0], page->summaries[0].effective_samples);
        write_shares(page, row, functions.rows[0].rank);
        if (isnan(interval.low))
            fputs("<td></td><td></td>", stream);
        else
            fprintf(stream, "<td%s>%+.2f</td><td class=\"text note\">%+.2f&nbsp;to&nbsp;%+.2f</td>",
                    is_significant(row, interval, page->summaries[0].effective_samples)
                        ? " style=\"font-weight:700\""
                        : "",
                    100 * (row->sampled[0] - row->truth), 100 * (interval.low - row->truth),
                    100 * (interval.high - row->truth));
        fputs("<td class=\"code name\">", stream);
        if (index < LISTED_FUNCTIONS)
            fprintf(stream, "<a href=\"#function%zu\">", index);
        page_function_name(page, row->where);
        fprintf(stream, "%s</td><td class=\"text\">", index < LISTED_FUNCTIONS ? "</a>" : "");
        page_text(page, code_map_place(page->code, row->where).file, FILE_NAME_SIZE);
        fputs("</td></tr>\n", stream);
    }
    fputs("</table></div>\n<p class=\"note\">A difference is in percentage points, and bold where its "
          "interval leaves out 0 and at least five samples were got or due.</p>\n",
          stream);
    write_left_out(page, functions, shown, "functions");
}

static void write_line_name(const struct skew_page *page, struct source_line line)
{
    if (!line.file)
        return;
    page_text(page, basename(line.file), FILE_NAME_SIZE);
    fprintf(page->stream, ":%" PRId32, line.number);
}

static void write_worst(const struct skew_page *page, struct profile_table instructions)
{
    FILE *stream = page->stream;
    profile_sort(instructions, BY_ERROR);
    struct profile_table worst = {instructions.rows, MIN(instructions.count, WORST_ROWS)};
    profile_sort(worst, BY_WEIGHT);
    double largest = worst.count ? worst.rows[0].rank : 0;
    profile_sort(worst, BY_ERROR);
    fputs("<h3>Where the reported profile is furthest from the exact one</h3>\n", stream);
    begin_table(
        page, "worst",
        "<th class=\"text\">place</th><th class=\"text\">instruction</th><th class=\"text\">line</th>");
    for (const struct profile_row *row = worst.rows; row < worst.rows + worst.count; row++) {
        write_shares(page, row, largest);
        page_instruction(page, row->where);
        fputs("<td class=\"code\">", stream);
        write_line_name(page, source_line_at(page->code, row->where));
        fputs("</td></tr>\n", stream);
    }
    fputs("</table></div>\n", stream);
}

// ---- Annotated code

struct listing {
    const struct skew_page *page;
    struct source_reader reader;
    struct source_line line; // of the row before
    location next;           // after the row before, or 0
    double largest;
};

static void write_source_line(struct listing *listing, location where)
{
    const struct skew_page *page = listing->page;
    struct source_line line = source_line_at(page->code, where);
    struct source_line before = listing->line;
    listing->line = line;
    if (!line.file || (before.file && before.number == line.number && strcmp(before.file, line.file) == 0))
        return;
    fprintf(page->stream, "<tr class=\"line\"><td colspan=\"%zu\"></td><td class=\"code\" colspan=\"2\">",
            page->count + 1);
    write_line_name(page, line);
    const char *text = source_text_at(&listing->reader, page->code, where);
    if (text) {
        char *alone = format_text("%.*s", (int)strcspn(text, "\r\n"), text);
        fputs("&ensp;<b>", page->stream);
        page_text(page, alone, SOURCE_TEXT_SIZE);
        fputs("</b>", page->stream);
        free(alone);
    }
    fputs("</td></tr>\n", page->stream);
}

static void write_instruction(struct listing *listing, const struct profile_row *row)
{
    const struct skew_page *page = listing->page;
    char text[CODE_TEXT_SIZE];
    if (listing->next && listing->next != row->where)
        fprintf(page->stream,
                "<tr><td colspan=\"%zu\"></td><td class=\"text note\" colspan=\"2\">⋮</td></tr>\n",
                page->count + 1);
    listing->next = row->where + code_map_disassemble(page->code, row->where, text);
    write_source_line(listing, row->where);
    write_shares(page, row, listing->largest);
    fprintf(page->stream, "<td class=\"code\">%" PRIx64 "</td>",
            code_map_place(page->code, row->where).address);
    html_element(page->stream, "td", "code", text);
    fputs("</tr>\n", page->stream);
}

static int compare_places(const void *key, const void *row)
{
    location where = *(const location *)key;
    location other = ((const struct profile_row *)row)->where;
    return (where > other) - (where < other);
}

// Chooses the weightiest instructions, each with the few after it if they lead to another that has a row.
static struct tally choose_listed(const struct skew_page *page, struct profile_table members,
                                  struct profile_table all)
{
    struct tally chosen = {0};
    for (size_t index = 0; index < members.count && chosen.size < LISTED_ROWS; index++)
        tally_add(&chosen, members.rows[index].where, 0, 1);
    for (size_t index = 0; index < members.count && chosen.size < LISTED_ROWS; index++) {
        location where = members.rows[index].where;
        const struct profile_row *next =
            (struct profile_row *)bsearch(&where, all.rows, all.count, sizeof *all.rows, compare_places) + 1;
        if (next == all.rows + all.count || next->where - where > MAX_FILLED_GAP ||
            !tally_get(&chosen, next->where, 0))
            continue;
        char text[CODE_TEXT_SIZE];
        for (uint32_t length = 1; length && where < next->where && chosen.size < LISTED_ROWS;
             where += length) {
            tally_add(&chosen, where, 0, 1);
            length = code_map_disassemble(page->code, where, text);
        }
    }
    return chosen;
}

static void write_listing(struct listing *listing, location function, struct profile_table all)
{
    const struct skew_page *page = listing->page;
    struct profile_table members = {allocate(all.count, sizeof *all.rows), 0};
    for (const struct profile_row *row = all.rows; row < all.rows + all.count; row++)
        if (code_map_function(page->code, row->where) == function)
            members.rows[members.count++] = *row;
    profile_sort(members, BY_WEIGHT);
    *listing = (struct listing){page, listing->reader, .largest = members.rows[0].rank};
    struct tally chosen = choose_listed(page, members, all);
    struct tally_entry *sorted = tally_sorted(&chosen);
    begin_table(page, "listing",
                "<th class=\"text\" style=\"width:80px\">address</th><th class=\"text\">instruction</th>");
    for (const struct tally_entry *entry = sorted; entry < sorted + chosen.size; entry++) {
        const struct profile_row *row =
            bsearch(&entry->key, all.rows, all.count, sizeof *all.rows, compare_places);
        write_instruction(listing, row ? row : &(struct profile_row){.where = entry->key});
    }
    fputs("</table></div>\n", page->stream);
    write_left_out(page, members, LISTED_ROWS, "instructions of this function");
    free(sorted);
    tally_free(&chosen);
    free(members.rows);
}

static void write_listings(const struct skew_page *page, struct profile_table functions,
                           struct profile_table instructions)
{
    FILE *stream = page->stream;
    struct listing listing = {.page = page};
    size_t listed = count_notable(functions, LISTED_FUNCTIONS);
    profile_sort(instructions, BY_ADDRESS);
    fputs("<h3>Annotated code</h3>\n<p class=\"note\">Addresses are as linked. Source lines need a program "
          "built with <code>-g</code>; "
          "their text is that of the file as it is now, if it is still where it was compiled.</p>\n",
          stream);
    for (size_t index = 0; index < listed; index++) {
        const struct profile_row *function = &functions.rows[index];
        fprintf(stream, "<details%s><summary><code>", index < OPEN_FUNCTIONS ? " open" : "");
        page_function_name(page, function->where);
        fprintf(stream,
                "</code> <span class=\"note\">%.2f%% exact, %.2f%% reported</span></summary>\n"
                "<div id=\"function%zu\" style=\"scroll-margin-top:48px\">",
                100 * function->truth, 100 * fmax(function->sampled[0], 0), index);
        write_listing(&listing, function->where, instructions);
        fputs("</div></details>\n", stream);
    }
    write_left_out(page, functions, listed, "functions");
    source_reader_free(&listing.reader);
}

void page_profiles(const struct skew_page *page)
{
    struct profile_table functions = profile_table(page->report, page->summaries, page->count, true);
    struct profile_table instructions = profile_table(page->report, page->summaries, page->count, false);
    profile_sort(functions, BY_WEIGHT);
    write_functions(page, functions);
    fputs("<h2 id=\"instructions\">The profile by instruction</h2>\n", page->stream);
    if (page->summaries[0].source->samples)
        write_worst(page, instructions);
    write_listings(page, functions, instructions);
    free(functions.rows);
    free(instructions.rows);
}

// ---- Impossible call edges

static int compare_counts(const void *left, const void *right)
{
    const struct tally_entry *a = left;
    const struct tally_entry *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->subkey > b->subkey) - (a->subkey < b->subkey);
}

static void write_edges(const struct skew_page *page, const struct tally *edges,
                        const struct tally *by_source)
{
    FILE *stream = page->stream;
    struct tally_entry *sorted = tally_sorted(edges);
    qsort(sorted, edges->size, sizeof *sorted, compare_counts);
    fputs("<div class=\"wide\"><table>\n<tr>", stream);
    page_source_headings(page);
    fputs("<th class=\"text\">seeming caller</th><th class=\"text\">function of the address</th></tr>\n",
          stream);
    for (const struct tally_entry *edge = sorted; edge < sorted + MIN(edges->size, EDGE_ROWS); edge++) {
        fputs("<tr>", stream);
        for (size_t index = 0; index < page->count; index++)
            fprintf(stream, "<td>%" PRIu64 "</td>", tally_get(&by_source[index], edge->key, edge->subkey));
        fputs("<td class=\"code name\">", stream);
        page_function_name(page, edge->subkey);
        fputs("</td><td class=\"code name\">", stream);
        page_function_name(page, edge->key);
        fputs("</td></tr>\n", stream);
    }
    fputs("</table></div>\n", stream);
    if (edges->size > EDGE_ROWS)
        fprintf(stream, "<p class=\"note\">Left out: %zu rarer edges.</p>\n", edges->size - EDGE_ROWS);
    free(sorted);
}

void page_impossible_edges(const struct skew_page *whole)
{
    // Only the chip's own samples have call chains.
    struct skew_page own = *whole;
    const struct skew_page *page = &own;
    while (own.summaries[own.count - 1].kind >= SOURCE_SAMPLERS)
        own.count--;
    struct tally by_source[SOURCE_COUNT] = {0};
    struct tally edges = {0};
    for (size_t index = 0; index < page->count; index++) {
        by_source[index] = skew_impossible_chains(&page->report->skew, page->summaries[index].source);
        TALLY_FOR_EACH (entry, &by_source[index])
            tally_add(&edges, entry->key, entry->subkey, entry->count);
    }
    fputs("<h2 id=\"edges\">Impossible call edges</h2>\n<p>The call chain is read when the interrupt is "
          "taken. Joined to an address "
          "from another moment, it can show a call that the program never made. ",
          page->stream);
    fputs(!page->report->session->recipe.call_chains ? "Run with <code>-g</code> to look for these.</p>\n"
          : edges.size                               ? "These are counts of samples.</p>\n"
                                                     : "No sample does.</p>\n",
          page->stream);
    if (edges.size)
        write_edges(page, &edges, by_source);
    for (size_t index = 0; index < page->count; index++)
        tally_free(&by_source[index]);
    tally_free(&edges);
}
