#include "sim/report/skew_page.h"

#include "sim/error.h"
#include "sim/printable.h"
#include "sim/report/histogram.h"
#include "sim/report/html.h"
#include "sim/report/json.h"
#include "sim/report/svg.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    HISTOGRAM_BINS = 48,
    MAX_VALUE_SIZE = 2000,
};

void page_text(const struct skew_page *page, const char *text, size_t most)
{
    size_t length = whole_characters(text, most);
    char *part = format_text("%.*s%s", (int)length, text, text[length] ? "…" : "");
    char *safe = printable(part, "\n\t");
    html_text(page->stream, safe);
    free(safe);
    free(part);
}

void page_source_headings(const struct skew_page *page)
{
    for (size_t index = 0; index < page->count; index++)
        fprintf(page->stream, "<th><i class=\"key s%zu\"></i>%s</th>", index, page->names[index]);
}

static void write_style(const struct skew_page *page)
{
    fputs("<style>\n.key{display:inline-block;width:10px;height:10px;margin-right:6px}\n"
          ".truth{--c:#57606a}.key{background:var(--c)}\n"
          ".bar{width:84px;min-width:64px;background:linear-gradient(var(--c),var(--c)) no-repeat;"
          "background-position:right 10px bottom 1px;background-size:calc(var(--w)*.84) 4px}\n"
          ".line td{background:#f6f8fa;color:#57606a}.line b{color:#1c2128;font-weight:400}\n"
          ".listing{width:100%}.listing td{padding-top:1px;padding-bottom:2px}.listing "
          "td.code:not([colspan]){white-space:nowrap}\n"
          ".figures td span{display:inline-block;min-width:128px;margin-left:8px;text-align:left}\n"
          ".figures td.text{white-space:pre}.assumed{background:#fff6dd}tr:target td{background:#fff6dd}\n",
          page->stream);
    for (size_t index = 0; index < page->count; index++)
        fprintf(page->stream, ".s%zu{--c:%s}", index, svg_colour(index));
    fputs("\n</style>\n", page->stream);
}

static void write_opening(const struct skew_page *page)
{
    FILE *stream = page->stream;
    const struct session *session = page->report->session;
    const struct perf_event_attr *attr = &page->report->event->perf->attr;
    const struct source_summary *reported = &page->summaries[0];
    fprintf(stream, "<p>%" PRIu64 " samples at a %s of %" PRIu64 ", through the driver of Linux ",
            page->report->skew.samples, attr->freq ? "frequency" : "period", (uint64_t)attr->sample_period);
    html_text(stream, driver_version(session->machine.driver));
    if (reported->source->samples)
        fprintf(stream,
                ". <b>%.1f%%</b> name the instruction that ended the period, and <b>%.1f%%</b> name another "
                "function. "
                "<b>%.1f%%</b> of the profile lies on the wrong instructions, where a perfect sampler would "
                "expect %.1f%%",
                100 * reported->exact, 100 * reported->wrong_function, 100 * reported->instruction_error,
                100 * reported->perfect_instruction_error);
    else
        fputs(". There are no samples to measure; try a smaller period with <code>-c</code>", stream);
    fputs(".</p>\n<p class=\"warning\">These figures are a model's, and were not measured on hardware. Much "
          "of its timing is "
          "assumed: <a href=\"#recipe\">the recipe</a> says which parameters.</p>\n",
          stream);
    char *resonance = resonance_warning(skew_find_resonance(&page->report->skew));
    if (resonance)
        html_element(stream, "p", "warning resonance", resonance);
    free(resonance);
    if (machine_stop_requested)
        fputs("<p class=\"warning\">The run was interrupted, and this page covers only its first part.</p>\n",
              stream);
    fputs(
        "<nav><a href=\"#figures\">Figures</a><a href=\"#skew\">Skew</a><a href=\"#functions\">Functions</a>"
        "<a href=\"#instructions\">Instructions</a><a href=\"#edges\">Impossible call edges</a>"
        "<a href=\"#dropped\">Dropped samples</a><a href=\"#overhead\">Overhead</a><a "
        "href=\"#recipe\">Recipe</a></nav>\n",
        stream);
}

static void write_figure(FILE *stream, double value, struct interval interval, bool share)
{
    double scale = share ? 100 : 1;
    if (isnan(value))
        fputs("<td>–<span class=\"note\">", stream);
    else
        fprintf(stream, "<td>%.2f%s<span class=\"note\">", scale * value, share ? "%" : "");
    if (!isnan(interval.low))
        fprintf(stream, "%.2f to %.2f", scale * interval.low, scale * interval.high);
    fputs("</span></td>", stream);
}

static void write_figures(const struct skew_page *page)
{
    FILE *stream = page->stream;
    fputs("<h2 id=\"figures\">Figures</h2>\n<p>The <b>trigger</b> is the instruction whose event ended the "
          "period. <b>Skew</b> is how "
          "far after it a sample's address lies. <b>Reported</b> is the address that perf gets",
          stream);
    fputs(config_is_power(&page->report->session->config)
              ? "; the driver takes it from <b>SIAR</b>, which the PMU holds at its alert, or from "
                "<b>NIP</b>, where the interrupt stopped the program."
              : ": with IBS, that of the tagged op or fetch. <b>NIP</b> is where the interrupt stopped the "
                "program, which an ordinary counter would report.",
          stream);
    fputs(" The <b>profile error</b> is the share of the profile that would have to move to match the exact "
          "one. A <b>perfect sampler</b> "
          "draws as many samples at random from the exact profile, so its error is noise alone.</p>\n"
          "<div class=\"wide\"><table class=\"figures\">\n<tr><th class=\"text\">with 95% confidence "
          "intervals</th>",
          stream);
    for (size_t index = 0; index < page->count; index++)
        fprintf(stream, "<th style=\"padding-right:146px\"><i class=\"key s%zu\"></i>%s</th>", index,
                page->names[index]);
    fputs("</tr>\n<tr><td class=\"text\">samples with an address</td>", stream);
    for (size_t index = 0; index < page->count; index++)
        fprintf(stream, "<td>%" PRIu64 "<span></span></td>", page->summaries[index].source->samples);
    for (const struct figure_row *row = figure_rows; row->label; row++) {
        fprintf(stream, "</tr>\n<tr><td class=\"text\">%s</td>", row->label);
        for (const struct source_summary *summary = page->summaries; summary < page->summaries + page->count;
             summary++)
            write_figure(stream, figure_value(row, summary), figure_interval(row, summary), row->share);
    }
    fputs("</tr>\n<tr><td class=\"text\">impossible stacks (-g)</td>", stream);
    for (const struct source_summary *summary = page->summaries; summary < page->summaries + page->count;
         summary++)
        write_figure(stream, summary->impossible_share, summary->intervals.impossible_share, true);
    fputs("</tr>\n</table></div>\n", stream);
    html_element(stream, "p", "note", interval_method);
}

static void write_bin(const struct svg_plot *plot, size_t series, const struct histogram *histogram,
                      size_t bin, double samples)
{
    double share = (double)histogram->bins[bin] / (double)histogram->total;
    struct interval interval = share_interval(share, samples);
    double step = (double)histogram->step;
    char *label = histogram_label(histogram, bin);
    char *tip = format_text("%s: %" PRIu64 " samples, %.2f%%", label, histogram->bins[bin], 100 * share);
    svg_bar(plot, series,
            (struct svg_point){(double)histogram->low + (double)bin * step + (step - 1) / 2, share,
                               interval.low, interval.high},
            step * 0.88, tip);
    free(label);
    free(tip);
}

static void write_histogram(const struct skew_page *page, size_t source, const struct tally *skews,
                            double samples, const char *unit, const char *origin)
{
    const double least_width = 10; // so that a lone bar is not as wide as the plot
    struct histogram histogram = histogram_of(skews, HISTOGRAM_BINS, true);
    double total = (double)histogram.total;
    double low = (double)histogram.low - 0.5;
    double width = (double)histogram.step * (double)histogram.bin_count;
    double margin = fmax(least_width - width, width / HISTOGRAM_BINS) / 2;
    char *title = format_text("%s: skew in %s", page->names[source], unit);
    char *axis = format_text("%s after the %s, %" PRId64 " to a bar", unit, origin, histogram.step);
    struct svg_plot plot = {
        .stream = page->stream,
        .title = title,
        .x = {.title = axis, .low = low - margin, .high = low + width + margin, .whole = true},
        .y = {.title = "samples",
              .high = share_interval((double)histogram.tallest / total, samples).high,
              .percent = true},
    };
    fputs("<div>", page->stream);
    svg_begin(&plot);
    for (size_t bin = 0; bin < histogram.bin_count; bin++)
        if (histogram.bins[bin])
            write_bin(&plot, source, &histogram, bin, samples);
    svg_end(&plot);
    if (histogram.below || histogram.above)
        fprintf(page->stream,
                "<p class=\"note\" style=\"margin:0 0 8px 64px\">Samples beyond the plot: %" PRIu64
                " to the left, %" PRIu64 " to the right.</p>",
                histogram.below, histogram.above);
    fputs("</div>\n", page->stream);
    free(title);
    free(axis);
}

static void write_histograms(const struct skew_page *page)
{
    fputs("<h2 id=\"skew\">Skew</h2>\n<p>A sample that names the trigger has a skew of 0 instructions. "
          "Cycles count from the overflow. "
          "Whiskers are 95% intervals, and each plot has its own scale.</p>\n",
          page->stream);
    for (size_t index = 0; index < page->count; index++) {
        const struct skew_source *source = page->summaries[index].source;
        if (!source->samples) {
            fprintf(page->stream, "<p>%s: no sample has this address.</p>\n", page->names[index]);
            continue;
        }
        fputs("<div class=\"plots\">\n", page->stream);
        write_histogram(page, index, &source->instructions,
                        page->summaries[index].effective_instruction_samples, "instructions", "trigger");
        write_histogram(page, index, &source->cycles, page->summaries[index].effective_cycle_samples,
                        "cycles", "overflow");
        fputs("</div>\n", page->stream);
    }
}

static const char *drop_meaning(const char *reason)
{
    static const char *const meanings[][2] = {
        {"siar_invalid", "SIAR was not marked valid"},
        {"siar_in_kernel", "SIAR was in the kernel, which the event excludes"},
        {"no_data_source", "the chip gave no data source, and the driver counted the sample as lost"},
        {"interrupt_withdrawn", "the counter overflowed again before any sample was made"},
        {"tag_flushed", "an interrupt flushed the op or fetch that IBS had tagged"},
        {"not_an_l3_miss", "IBS was asked for L3 misses only"},
        {"below_load_latency", "IBS was asked for loads slower than a threshold"},
        {"fetch_address_zero", "IBS gave a fetch address of 0"},
        {"ring_full", "perf's ring buffer had no room (-m)"},
        {"run_ended", "the run ended before the interrupt was handled"},
        {"driver", "the driver made no sample, for another reason"},
    };
    for (size_t index = 0; index < sizeof meanings / sizeof meanings[0]; index++)
        if (strcmp(meanings[index][0], reason) == 0)
            return meanings[index][1];
    return "";
}

static void write_drops(const struct skew_page *page)
{
    FILE *stream = page->stream;
    const struct skew *skew = &page->report->skew;
    const struct drop_count *dropped = skew->event->dropped;
    uint64_t overflows = skew->samples;
    for (const struct drop_count *drop = dropped; drop->reason; drop++)
        overflows += drop->count;
    fputs("<h2 id=\"dropped\">Dropped samples</h2>\n", stream);
    fputs(dropped->reason
              ? "<div class=\"wide\"><table>\n<tr><th class=\"text\">reason</th><th>samples</th><th>of "
                "all</th><th class=\"text\">meaning</th></tr>\n"
              : "<p>None was dropped.</p>\n",
          stream);
    for (const struct drop_count *drop = dropped; drop->reason; drop++)
        fprintf(stream,
                "<tr><td class=\"code\">%s</td><td>%" PRIu64
                "</td><td>%.2f%%</td><td class=\"text\">%s</td></tr>\n",
                drop->reason, drop->count, 100 * (double)drop->count / (double)overflows,
                drop_meaning(drop->reason));
    if (dropped->reason)
        fputs("</table></div>\n", stream);
    if (skew->unexplained)
        fprintf(stream, "<p>%" PRIu64 " samples that no overflow explains are left out of the figures.</p>\n",
                skew->unexplained);
}

static void write_overhead(const struct skew_page *page)
{
    const struct skew_report *report = page->report;
    struct session_count count = session_count(report->session, report->event);
    uint64_t handler = report->session->machine.cpu->truth.handler_cycles;
    const struct {
        const char *label;
        uint64_t count;
    } rows[] = {
        {"cycles for which perf had the event enabled", report->event->perf->enabled_cycles},
        {"cycles in the interrupt handler", handler},
        {"events that the driver counted", count.raw},
        {"events missed while the counter was frozen", report->skew.event->missed},
        {"events in truth", count.truth},
    };
    fprintf(page->stream,
            "<h2 id=\"overhead\">Overhead</h2>\n<p><b>%.2f%%</b> of the cycles went to handling the PMU's "
            "interrupts. "
            "That leaves out refilling the pipeline. These are exact counts for this run, and have no "
            "interval.</p>\n<table>\n",
            handler ? 100 * skew_report_overhead(report) : 0);
    for (size_t index = 0; index < sizeof rows / sizeof rows[0]; index++)
        fprintf(page->stream, "<tr><td class=\"text\">%s</td><td>%" PRIu64 "</td></tr>\n", rows[index].label,
                rows[index].count);
    fputs("</table>\n", page->stream);
}

// A list of texts is joined with spaces; an empty one gives no row.
static void write_setting(const struct skew_page *page, const char *prefix, const char *key,
                          const json_t *value)
{
    char *text = NULL;
    size_t size = 0;
    FILE *joined = open_memstream(&text, &size);
    for (size_t index = 0; index < json_array_size(value); index++)
        fprintf(joined, "%s%s", index ? " " : "", json_string_value(json_array_get(value, index)));
    if (json_is_string(value))
        fputs(json_string_value(value), joined);
    else if (!json_is_array(value))
        json_dumpf(value, joined, JSON_ENCODE_ANY);
    fclose(joined);
    if (size) {
        fprintf(page->stream, "<tr><td class=\"text\">%s%s</td><td class=\"text\"><code>", prefix, key);
        page_text(page, text, MAX_VALUE_SIZE);
        fputs("</code></td></tr>\n", page->stream);
    }
    free(text);
}

static void write_parameters(const struct skew_page *page, size_t assumed, size_t total)
{
    FILE *stream = page->stream;
    fprintf(stream,
            "<details><summary><b>%zu of the %zu parameters are assumed</b>, and are shaded</summary>\n<div "
            "class=\"wide\"><table>\n"
            "<tr><th class=\"text\">parameter</th><th>value</th><th class=\"text\">meaning</th><th "
            "class=\"text\">source</th></tr>\n",
            assumed, total);
    struct config_parameter parameter;
    for (size_t index = 0; config_parameter_at(&page->report->session->config, index, &parameter); index++) {
        fputs(parameter.provenance == PROVENANCE_ASSUMED ? "<tr class=\"assumed\">" : "<tr>", stream);
        html_element(stream, "td", "code", parameter.name);
        html_element(stream, "td", NULL, parameter.text);
        html_element(stream, "td", "text", parameter.meaning);
        fprintf(stream, "<td class=\"text\">%s%s", provenance_name(parameter.provenance),
                *parameter.source ? ": " : "");
        page_text(page, parameter.source, CODE_TEXT_SIZE);
        fputs("</td></tr>\n", stream);
    }
    fputs("</table></div></details>\n", stream);
}

static void write_recipe(const struct skew_page *page)
{
    json_t *document = json_document(page->report->session);
    json_t *recipe = json_object_get(document, "recipe");
    fputs("<h2 id=\"recipe\">Recipe</h2>\n<table>\n", page->stream);
    write_setting(page, "", "command", json_object_get(recipe, "command"));
    write_setting(page, "--", "cpu", json_object_get(recipe, "cpu"));
    write_setting(page, "--", "seed", json_object_get(recipe, "seed"));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(recipe, "options"), key, value) {
        write_setting(page, "--", key, value);
    }
    json_object_foreach (json_object_get(recipe, "driver"), key, value) {
        write_setting(page, "driver ", key, value);
    }
    write_setting(page, "", "pmusim", json_object_get(recipe, "pmusim"));
    fputs("</table>\n", page->stream);
    write_parameters(page, json_array_size(json_object_get(recipe, "assumed")),
                     json_object_size(json_object_get(recipe, "config")));
    json_decref(document);
}

void skew_page_write(const struct skew_report *report, FILE *stream)
{
    static const char *const names[] = {
        [SOURCE_REPORTED] = "reported", [SOURCE_SIAR] = "SIAR", [SOURCE_NIP] = "NIP"};
    const struct session *session = report->session;
    struct skew_page page = {.stream = stream, .report = report, .code = session->machine.code};
    page.count = skew_report_summarise(report, page.summaries);
    for (size_t index = 0; index < page.count; index++)
        page.names[index] = names[page.summaries[index].source - report->skew.sources];
    char *title = format_text("Skew of %.200s in %s on %s", report->event->name,
                              basename(session->recipe.arguments[0]), session->config.name);
    html_begin(stream, title);
    free(title);
    write_style(&page);
    write_opening(&page);
    write_figures(&page);
    write_histograms(&page);
    page_profiles(&page);
    page_impossible_edges(&page);
    write_drops(&page);
    write_overhead(&page);
    write_recipe(&page);
    html_end(stream);
}
