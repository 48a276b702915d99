#include "sim/tools/report/svg.h"

#include "sim/base/error.h"
#include "sim/base/printable.h"
#include "sim/tools/report/html.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// In pixels.
enum {
    WIDTH = 560,
    LEFT = 64,
    RIGHT = WIDTH - 20,
    TOP = 34,
    BOTTOM = 234,
    LINE_HEIGHT = 17,
    LETTER_WIDTH = 7,
    KEY_WIDTH = 28,
    MOST_SLANTED_LETTERS = 24,
    MOST_LEGEND_LETTERS = 60,
    TICKS = 6,
};

const char *svg_colour(size_t style)
{
    // Okabe and Ito's colours, and after grey Paul Tol's. Both stay apart for the colour-blind.
    static const char *const colours[STYLE_OTHERS + OTHER_STYLE_COUNT] = {
        "#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9", "#7a7410",
        "#5d3a9b", "#994f00", "#005f5f", "#c20078", "#777777", "#332288", "#cc6677",
        "#117733", "#c9b458", "#882255", "#44aa99", "#aa4499", "#222222"};
    return colours[style];
}

// Dashes and markers tell series apart in grey, and let one show through another that it lies on.
static const char *dash_of(size_t style)
{
    static const char *const dashes[] = {"none", "6 2", "3 3", "none", "7 3", "2 2", "8 2 2 2"};
    return dashes[(style >= STYLE_OTHERS ? style - STYLE_OTHERS : style) % (sizeof dashes / sizeof *dashes)];
}

static void draw_marker(FILE *stream, size_t style, double x, double y)
{
    static const char *const shapes[] = {"m-3 0a3 3 0 1 0 6 0a3 3 0 1 0 -6 0",
                                         "m-3-3h6v6h-6z",
                                         "m0-5l5 5l-5 5l-5-5z",
                                         "m0-4l4 7h-8z",
                                         "m0 4l4-7h-8z",
                                         "m-3-3l6 6m0-6l-6 6",
                                         "m-4 0h8m-4-4v8"};
    size_t shape = (style >= STYLE_OTHERS ? style - STYLE_OTHERS : style) % (sizeof shapes / sizeof *shapes);
    fprintf(stream,
            "<path class=\"mark\" d=\"M%.1f %.1f%s\" fill=\"%s\" stroke=\"%s\" stroke-width=\"1.3\"/>\n", x,
            y, shapes[shape], shape ? "none" : svg_colour(style), svg_colour(style));
}

static void end_line(FILE *stream, size_t style)
{
    fprintf(stream, "\" fill=\"none\" stroke=\"%s\" stroke-width=\"1.8\" stroke-dasharray=\"%s\"/>\n",
            svg_colour(style), dash_of(style));
}

static double scaled(const struct svg_axis *axis, double value)
{
    if (axis->scale == SCALE_LOG)
        return log2(fmax(value, axis->low));
    return axis->scale == SCALE_SIGNED_LOG ? asinh(value) : value;
}

static double share_of(const struct svg_axis *axis, double value)
{
    double low = scaled(axis, axis->low);
    return (scaled(axis, value) - low) / (scaled(axis, axis->high) - low);
}

static double x_of(const struct svg_plot *plot, double value)
{
    return LEFT + share_of(&plot->x, value) * (RIGHT - LEFT);
}

static double y_of(const struct svg_plot *plot, double value)
{
    return BOTTOM - fmin(fmax(share_of(&plot->y, value), 0), 1) * (BOTTOM - TOP);
}

// ---- Axes

// 1, 2 or 5 times a power of ten.
static double tick_step(const struct svg_axis *axis)
{
    double least = (axis->high - axis->low) / TICKS;
    double power = 1;
    while (power > least)
        power /= 10;
    while (power * 10 <= least)
        power *= 10;
    double step = power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
    return axis->whole ? fmax(step, 1) : step;
}

static void enclose_places(struct svg_axis *axis)
{
    const double margin = 0.04;
    axis->low = axis->high = axis->places[0];
    for (size_t index = 1; index < axis->label_count; index++) {
        axis->low = fmin(axis->low, axis->places[index]);
        axis->high = fmax(axis->high, axis->places[index]);
    }
    if (axis->scale == SCALE_LOG) {
        double factor = pow(axis->high / axis->low, margin);
        axis->low /= factor;
        axis->high *= factor;
    } else if (axis->scale == SCALE_SIGNED_LOG) {
        double room = margin * asinh(axis->high);
        axis->low = sinh(asinh(axis->low) - room);
        axis->high = sinh(asinh(axis->high) + room);
    } else {
        double room = axis->high > axis->low ? margin * (axis->high - axis->low) : fmax(axis->high, 1);
        axis->low -= room;
        axis->high += room;
    }
}

static void settle_range(struct svg_axis *axis)
{
    if (axis->places) {
        enclose_places(axis);
    } else if (axis->labels) {
        axis->low = -0.5;
        axis->high = (double)axis->label_count - 0.5;
    }
    if (!isfinite(axis->low) || !isfinite(axis->high))
        axis->low = axis->high = 0;
    if (axis->high <= axis->low)
        axis->high = axis->low + fmax(1, fabs(axis->low));
}

// Cuts the text short at about `most` bytes.
static void write_text(FILE *stream, double x, double y, const char *anchor, int32_t degrees,
                       const char *text, size_t most)
{
    size_t length = whole_characters(text, most);
    char *part = format_text("%.*s%s", (int)length, text, text[length] ? "…" : "");
    fprintf(stream, "<text transform=\"translate(%.1f %.1f) rotate(%d)\" text-anchor=\"%s\">", x, y, degrees,
            anchor);
    html_text(stream, part);
    fputs("</text>\n", stream);
    free(part);
}

static void draw_named_tick(const struct svg_plot *plot, const struct svg_axis *axis, double value,
                            const char *label)
{
    if (axis == &plot->x) {
        fprintf(plot->stream, "<path d=\"M%.1f %dv4\" stroke=\"#57606a\"/>", x_of(plot, value), BOTTOM);
        write_text(plot->stream, x_of(plot, value), BOTTOM + LINE_HEIGHT, "middle", 0, label, WIDTH);
    } else {
        fprintf(plot->stream, "<path d=\"M%d %.1fH%d\" stroke=\"#e6e9ed\"/>", LEFT, y_of(plot, value), RIGHT);
        write_text(plot->stream, LEFT - 6, y_of(plot, value) + 4, "end", 0, label, WIDTH);
    }
}

static void draw_tick(const struct svg_plot *plot, const struct svg_axis *axis, double value)
{
    const double slack = 1e-9; // so that rounding loses no tick at either end
    double room = slack * fabs(value);
    char label[32];
    snprintf(label, sizeof label, axis->percent ? "%.9g%%" : "%.9g", axis->percent ? 100 * value : value);
    if (value >= axis->low - room && value <= axis->high + room)
        draw_named_tick(plot, axis, value, label);
}

static void draw_ticks(const struct svg_plot *plot, const struct svg_axis *axis, double step)
{
    if (axis->scale == SCALE_LINEAR) {
        for (int64_t tick = (int64_t)floor(axis->low / step); tick <= (int64_t)ceil(axis->high / step);
             tick++)
            draw_tick(plot, axis, (double)tick * step);
        return;
    }
    bool is_signed = axis->scale == SCALE_SIGNED_LOG;
    int32_t first = is_signed ? 0 : (int32_t)floor(log10(axis->low));
    int32_t last = (int32_t)ceil(log10(fmax(axis->high, -axis->low)));
    if (is_signed)
        draw_tick(plot, axis, 0);
    for (int32_t power = first; power <= last; power += 1 + (last - first) / (TICKS + 1)) {
        draw_tick(plot, axis, pow(10, power));
        if (is_signed)
            draw_tick(plot, axis, -pow(10, power));
    }
}

// Leaves out a label that would touch one before it.
static void draw_places(const struct svg_plot *plot)
{
    const struct svg_axis *axis = &plot->x;
    bool taken[WIDTH] = {false};
    for (size_t index = 0; index < axis->label_count; index++) {
        double reach = (double)(strlen(axis->labels[index]) + 1) * LETTER_WIDTH / 2;
        size_t from = (size_t)fmax(x_of(plot, axis->places[index]) - reach, 0);
        size_t to = (size_t)fmin(x_of(plot, axis->places[index]) + reach, WIDTH);
        if (memchr(taken + from, true, to - from))
            continue;
        memset(taken + from, true, to - from);
        draw_named_tick(plot, axis, axis->places[index], axis->labels[index]);
    }
}

// Labels that do not fit side by side are slanted, and need this much more height.
static int32_t slant_height(const struct svg_axis *axis)
{
    size_t longest = 0;
    for (size_t index = 0; index < axis->label_count; index++)
        longest = strlen(axis->labels[index]) > longest ? strlen(axis->labels[index]) : longest;
    if (axis->places || (longest + 1) * LETTER_WIDTH * axis->label_count <= RIGHT - LEFT)
        return 0;
    return (int32_t)(longest < MOST_SLANTED_LETTERS ? longest + 1 : MOST_SLANTED_LETTERS) * LETTER_WIDTH * 2 /
           3;
}

static void draw_labels(const struct svg_plot *plot, bool slanted)
{
    size_t stride = plot->x.label_count * LINE_HEIGHT / (RIGHT - LEFT) + 1;
    for (size_t index = 0; index < plot->x.label_count; index += slanted ? stride : 1)
        write_text(plot->stream, x_of(plot, (double)index), BOTTOM + LINE_HEIGHT, slanted ? "end" : "middle",
                   slanted ? -45 : 0, plot->x.labels[index], slanted ? MOST_SLANTED_LETTERS : WIDTH);
}

// ---- The legend, in as many equal columns as fit

static int32_t legend_columns(const struct svg_plot *plot)
{
    size_t longest = 0;
    for (size_t series = 0; series < plot->series_count; series++)
        longest = strlen(plot->series[series]) > longest ? strlen(plot->series[series]) : longest;
    size_t columns = (RIGHT - LEFT) / (KEY_WIDTH + (longest + 1) * LETTER_WIDTH);
    return columns ? (int32_t)columns : 1;
}

static void draw_legend(const struct svg_plot *plot, int32_t top)
{
    FILE *stream = plot->stream;
    int32_t columns = legend_columns(plot);
    for (int32_t series = 0; series < (int32_t)plot->series_count; series++) {
        size_t style = plot->styles[series];
        int32_t x = LEFT + series % columns * ((RIGHT - LEFT) / columns);
        int32_t y = top + LINE_HEIGHT * (series / columns + 1);
        if (plot->bars) {
            fprintf(stream, "<path d=\"M%d %dh10v10h-10z\" fill=\"%s\"/>", x + KEY_WIDTH - 16, y - 9,
                    svg_colour(style));
        } else {
            fprintf(stream, "<path d=\"M%d %dh%d", x, y - 4, KEY_WIDTH - 6);
            end_line(stream, style);
        }
        if (!plot->bars && plot->x.labels)
            draw_marker(stream, style, x + (KEY_WIDTH - 6) / 2.0, y - 4);
        write_text(stream, x + KEY_WIDTH, y, "start", 0, plot->series[series], MOST_LEGEND_LETTERS);
    }
}

void svg_begin(struct svg_plot *plot)
{
    FILE *stream = plot->stream;
    settle_range(&plot->x);
    settle_range(&plot->y);
    double step = tick_step(&plot->y);
    if (plot->y.scale == SCALE_LINEAR) {
        plot->y.low = floor(plot->y.low / step) * step;
        plot->y.high = ceil(plot->y.high / step) * step;
    }
    int32_t slant = slant_height(&plot->x);
    int32_t below = BOTTOM + slant + 2 * LINE_HEIGHT + 4;
    int32_t columns = legend_columns(plot);
    int32_t height = below + LINE_HEIGHT * (((int32_t)plot->series_count + columns - 1) / columns) + 16;
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
            "font-family=\"sans-serif\" font-size=\"12\" fill=\"#1c2128\" role=\"img\" aria-label=\"",
            WIDTH, height, WIDTH, height);
    html_text(stream, plot->title);
    fputs(
        "\">\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/><g font-weight=\"bold\" font-size=\"13\">",
        stream);
    write_text(stream, LEFT, TOP - 14, "start", 0, plot->title, WIDTH);
    fputs("</g>", stream);
    draw_ticks(plot, &plot->y, step);
    if (plot->x.places)
        draw_places(plot);
    else if (plot->x.labels)
        draw_labels(plot, slant != 0);
    else
        draw_ticks(plot, &plot->x, tick_step(&plot->x));
    fprintf(stream, "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#57606a\"/>", LEFT, TOP, BOTTOM, RIGHT);
    write_text(stream, (LEFT + RIGHT) / 2.0, below, "middle", 0, plot->x.title, WIDTH);
    write_text(stream, 12, (TOP + BOTTOM) / 2.0, "middle", -90, plot->y.title, WIDTH);
    draw_legend(plot, below + 4);
}

void svg_end(const struct svg_plot *plot)
{
    fputs("</svg>\n", plot->stream);
}

// ---- Marks

static void draw_error_bar(const struct svg_plot *plot, struct svg_point point, const char *colour)
{
    if (point.low < point.high)
        fprintf(plot->stream, "<path d=\"M%.1f %.1fh4h-2V%.1fh-2h4\" fill=\"none\" stroke=\"%s\"/>",
                x_of(plot, point.x) - 2, y_of(plot, point.low), y_of(plot, point.high), colour);
}

static void draw_rectangle(const struct svg_plot *plot, double x, double width, double top, double height,
                           const char *colour, const char *tip)
{
    double left = x_of(plot, x - width / 2);
    fprintf(plot->stream, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\">", left,
            top, x_of(plot, x + width / 2) - left, height, colour);
    if (tip)
        html_element(plot->stream, "title", NULL, tip);
    fputs("</rect>", plot->stream);
}

void svg_bar(const struct svg_plot *plot, size_t series, struct svg_point point, double width,
             const char *tip)
{
    if (isnan(point.y))
        return;
    double top = y_of(plot, fmax(point.y, 0));
    draw_rectangle(plot, point.x, width, top, y_of(plot, fmin(point.y, 0)) - top,
                   svg_colour(plot->styles[series]), tip);
    draw_error_bar(plot, point, "#1c2128");
    fputc('\n', plot->stream);
}

void svg_tip(const struct svg_plot *plot, struct svg_point point, double width, const char *tip)
{
    const double reach = 4;
    draw_rectangle(plot, point.x, width, y_of(plot, point.y) - reach, 2 * reach, "#fff0", tip);
}

void svg_line(const struct svg_plot *plot, size_t series, const struct svg_point *points, size_t count)
{
    size_t style = plot->styles[series];
    if (count > 1) {
        fputs("<path d=\"", plot->stream);
        for (const struct svg_point *point = points; point < points + count; point++)
            if (!isnan(point->y))
                fprintf(plot->stream, "%c%.1f %.1f", point > points && !isnan(point[-1].y) ? 'L' : 'M',
                        x_of(plot, point->x), y_of(plot, point->y));
        end_line(plot->stream, style);
    }
    for (const struct svg_point *point = points; point < points + count; point++) {
        if (isnan(point->y))
            continue;
        draw_error_bar(plot, *point, svg_colour(style));
        draw_marker(plot->stream, style, x_of(plot, point->x), y_of(plot, point->y));
    }
}

void svg_steps(const struct svg_plot *plot, size_t series, const struct svg_point *points, size_t count)
{
    fprintf(plot->stream, "<path class=\"steps\" d=\"M%.1f %.1f", x_of(plot, points->x),
            y_of(plot, points->y));
    for (const struct svg_point *point = points + 1; point < points + count; point++)
        fprintf(plot->stream, "H%.1fV%.1f", x_of(plot, point->x), y_of(plot, point->y));
    end_line(plot->stream, plot->styles[series]);
}
