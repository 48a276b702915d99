#include "sim/sweep/plots.h"

#include "sim/config/parameters.h"
#include "sim/error.h"
#include "sim/report/svg.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_SERIES = 8, // as there are colours
    MAX_BARS = 160,
};

// Of the series at one place on the x axis. Lines stand a little apart too, or equal ones would hide each
// other.
static const double bars_width = 0.8, lines_width = 0.3;
static const char *const sources[] = {"reported", "siar", "nip"};

const struct plot_metric plot_metrics[] = {
    {"exact", "Samples that name the trigger", "share of samples", true, NULL},
    {"mean_abs_skew", "Mean absolute skew", "instructions", false, NULL},
    {"instruction_error", "Profile error, by instruction", "share misplaced", true,
     "perfect_instruction_error"},
    {"function_error", "Profile error, by function", "share misplaced", true, "perfect_function_error"},
    {0},
};

static bool tells_levels_apart(const json_t *factor, const char *key)
{
    json_t *seen = json_object();
    for (size_t level = 0; level < json_array_size(factor); level++) {
        const char *value = text_of(json_array_get(factor, level), key);
        if (value)
            json_object_set_new(seen, value, json_null());
    }
    bool distinct = json_object_size(seen) == json_array_size(factor);
    json_decref(seen);
    return distinct;
}

// The key that names a factor's levels, or NULL if their numbers must.
static const char *naming_key(const json_t *factor)
{
    json_t *first = json_array_get(factor, 0);
    if (json_object_get(first, "label") && tells_levels_apart(factor, "label"))
        return "label";
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (first, key, value)
        if (json_object_size(first) == 1 || tells_levels_apart(factor, key))
            return key;
    return NULL;
}

static char *label_of(const char *key, const char *value)
{
    if (!is_config_key(key))
        return format_text("%s", strcmp(key, "program") == 0 ? basename(value) : value);
    uint64_t number = 0;
    char spelling[CONFIG_TEXT_SIZE];
    value_parse(parameter_find(key), value, &number);
    value_format(parameter_find(key), number, spelling);
    return format_text("%s", spelling);
}

static struct plot_factor name_levels(const json_t *factor, size_t stride)
{
    const char *key = naming_key(factor);
    struct plot_factor named = {.title = key ? key : "row of the points file",
                                .count = json_array_size(factor),
                                .stride = stride,
                                .numeric = key && (is_config_key(key) || strcmp(key, "period") == 0 ||
                                                   strcmp(key, "frequency") == 0)};
    named.labels = allocate(named.count, sizeof *named.labels);
    for (size_t level = 0; level < named.count; level++) {
        const char *value = key ? text_of(json_array_get(factor, level), key) : NULL;
        named.labels[level] = value ? label_of(key, value) : format_text("%zu", level + 1);
        named.numeric &= isdigit((unsigned char)named.labels[level][0]) != 0;
    }
    return named;
}

static bool has_series_factor(const struct sweep_plots *plots)
{
    return plots->factor_count > 1 && plots->factors[1].count <= MAX_SERIES;
}

static size_t first_panel_factor(const struct sweep_plots *plots)
{
    return has_series_factor(plots) ? 2 : 1;
}

struct sweep_plots sweep_plots_make(const struct sweep_plan *plan, const json_t *table)
{
    size_t count = json_array_size(plan->factors);
    struct sweep_plots plots = {.table = table, .factors = allocate(count, sizeof *plots.factors)};
    size_t stride = json_array_size(table);
    for (size_t index = 0; index < count; index++) {
        const json_t *factor = json_array_get(plan->factors, index);
        stride /= json_array_size(factor);
        if (json_array_size(factor) > 1 || (index == 0 && json_array_size(table) == 1))
            plots.factors[plots.factor_count++] = name_levels(factor, stride);
    }
    plots.panel_count = plots.factors[first_panel_factor(&plots) - 1].stride;
    return plots;
}

void sweep_plots_free(struct sweep_plots *plots)
{
    for (struct plot_factor *factor = plots->factors; factor < plots->factors + plots->factor_count;
         factor++) {
        for (size_t level = 0; level < factor->count; level++)
            free(factor->labels[level]);
        free(factor->labels);
    }
    free(plots->factors);
}

char *sweep_panel_title(const struct sweep_plots *plots, size_t panel)
{
    char *title = format_text("%s", "");
    for (size_t index = first_panel_factor(plots); index < plots->factor_count; index++) {
        const struct plot_factor *factor = &plots->factors[index];
        char *longer = format_text("%s%s%s = %s", title, *title ? ", " : "", factor->title,
                                   factor->labels[panel / factor->stride % factor->count]);
        free(title);
        title = longer;
    }
    return title;
}

static double figure_of(const json_t *row, const char *column, const char *suffix)
{
    char *name = format_text("%s%s", column, suffix);
    const json_t *value = json_object_get(row, name);
    free(name);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static struct svg_point mark_of(const struct sweep_plots *plots, size_t point, const char *source,
                                const char *column)
{
    const json_t *rows = json_array_get(plots->table, point);
    for (size_t index = 0; index < json_array_size(rows); index++) {
        const json_t *row = json_array_get(rows, index);
        if (text_of(row, "source") && strcmp(text_of(row, "source"), source) == 0)
            return (struct svg_point){0, figure_of(row, column, ""), figure_of(row, column, "_low"),
                                      figure_of(row, column, "_high")};
    }
    return (struct svg_point){0, NAN, NAN, NAN};
}

struct series {
    char *name;
    size_t first_point;
    const char *source, *column;
};

static size_t choose_series(const struct sweep_plots *plots, const struct plot_metric *metric, size_t panel,
                            struct series series[MAX_SERIES])
{
    size_t count = 0;
    if (has_series_factor(plots)) {
        const struct plot_factor *factor = &plots->factors[1];
        for (; count < factor->count; count++)
            series[count] = (struct series){format_text("%s = %s", factor->title, factor->labels[count]),
                                            panel + count * factor->stride, sources[0], metric->column};
        return count;
    }
    for (; count < sizeof sources / sizeof *sources; count++)
        series[count] =
            (struct series){format_text("%s", sources[count]), panel, sources[count], metric->column};
    if (metric->floor)
        series[count++] = (struct series){format_text("a perfect sampler"), panel, sources[0], metric->floor};
    return count;
}

// Over every panel, so that they can be compared by eye.
static double highest(const struct sweep_plots *plots, const struct plot_metric *metric)
{
    size_t source_count = has_series_factor(plots) ? 1 : sizeof sources / sizeof *sources;
    double high = 0;
    for (size_t point = 0; point < json_array_size(plots->table); point++) {
        for (size_t source = 0; source < source_count; source++) {
            struct svg_point mark = mark_of(plots, point, sources[source], metric->column);
            high = fmax(high, fmax(mark.y, mark.high));
        }
        if (metric->floor && !has_series_factor(plots))
            high = fmax(high, mark_of(plots, point, sources[0], metric->floor).y);
    }
    return high;
}

static void draw_series(const struct svg_plot *plot, const struct sweep_plots *plots,
                        const struct series *series, size_t index)
{
    const struct plot_factor *x = &plots->factors[0];
    struct svg_point *marks = allocate(x->count, sizeof *marks);
    double group_width = x->numeric ? lines_width : bars_width;
    double width = group_width / (double)plot->series_count;
    for (size_t level = 0; level < x->count; level++) {
        struct svg_point mark =
            mark_of(plots, series->first_point + level * x->stride, series->source, series->column);
        mark.x = (double)level + ((double)index + 0.5) * width - group_width / 2;
        marks[level] = mark;
        if (x->numeric)
            continue;
        char *tip = format_text("%s, %s: %.4g%s", x->labels[level], series->name,
                                plot->y.percent ? 100 * mark.y : mark.y, plot->y.percent ? "%" : "");
        if (x->count * plot->series_count <= MAX_BARS)
            svg_bar(plot, index, mark, width, tip);
        else
            svg_line(plot, index, &mark, 1);
        free(tip);
    }
    if (x->numeric)
        svg_line(plot, index, marks, x->count);
    free(marks);
}

void sweep_draw_plot(FILE *stream, const struct sweep_plots *plots, const struct plot_metric *metric,
                     size_t panel)
{
    const struct plot_factor *x = &plots->factors[0];
    struct series series[MAX_SERIES];
    const char *names[MAX_SERIES];
    size_t count = choose_series(plots, metric, panel, series);
    for (size_t index = 0; index < count; index++)
        names[index] = series[index].name;
    struct svg_plot plot = {
        .stream = stream,
        .title = metric->title,
        .x = {.title = x->title, .labels = (const char *const *)x->labels, .label_count = x->count},
        .y = {.title = metric->unit, .high = highest(plots, metric), .percent = metric->share},
        .series = names,
        .series_count = count,
    };
    svg_begin(&plot);
    for (size_t index = 0; index < count; index++)
        draw_series(&plot, plots, &series[index], index);
    svg_end(&plot);
    for (size_t index = 0; index < count; index++)
        free(series[index].name);
}
