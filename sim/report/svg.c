#include "sim/report/svg.h"

#include "sim/report/html.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

// In pixels.
enum {
    WIDTH = 560,
    LEFT = 64,
    RIGHT = WIDTH - 20,
    TOP = 34,
    BOTTOM = 214,
    LINE_HEIGHT = 17,
    LETTER_WIDTH = 7,
    MOST_SLANTED_LETTERS = 40,
    TICKS = 6,
};

const char *svg_colour(size_t series)
{
    // Okabe and Ito's colours, which stay apart for the colour-blind.
    static const char *const colours[] = {"#0072b2", "#009e73", "#d55e00", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#555555", "#b8ad1c"};
    return colours[series % (sizeof colours / sizeof colours[0])];
}

static double x_of(const struct svg_plot *plot, double value)
{
    return LEFT + (value - plot->x.low) / (plot->x.high - plot->x.low) * (RIGHT - LEFT);
}

static double y_of(const struct svg_plot *plot, double value)
{
    double share = (value - plot->y.low) / (plot->y.high - plot->y.low);
    return BOTTOM - fmin(fmax(share, 0), 1) * (BOTTOM - TOP);
}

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

static void settle_range(struct svg_axis *axis)
{
    if (axis->labels) {
        axis->low = -0.5;
        axis->high = (double)axis->label_count - 0.5;
    }
    if (!isfinite(axis->low) || !isfinite(axis->high))
        axis->low = axis->high = 0;
    if (axis->high <= axis->low)
        axis->high = axis->low + fmax(1, fabs(axis->low));
}

static void write_text(FILE *stream, double x, double y, const char *anchor, int32_t degrees,
                       const char *text)
{
    fprintf(stream, "<text transform=\"translate(%.1f %.1f) rotate(%d)\" text-anchor=\"%s\">", x, y, degrees,
            anchor);
    html_text(stream, text);
    fputs("</text>\n", stream);
}

static void draw_ticks(const struct svg_plot *plot, const struct svg_axis *axis, double step)
{
    const double slack = 1e-9; // so that rounding loses no tick at either end
    int64_t last = (int64_t)floor(axis->high / step + slack);
    for (int64_t tick = (int64_t)ceil(axis->low / step - slack); tick <= last; tick++) {
        double value = (double)tick * step;
        char label[32];
        snprintf(label, sizeof label, axis->percent ? "%.9g%%" : "%.9g", axis->percent ? 100 * value : value);
        if (axis == &plot->x) {
            fprintf(plot->stream, "<path d=\"M%.1f %dv4\" stroke=\"#57606a\"/>", x_of(plot, value), BOTTOM);
            write_text(plot->stream, x_of(plot, value), BOTTOM + LINE_HEIGHT, "middle", 0, label);
        } else {
            fprintf(plot->stream, "<path d=\"M%d %.1fH%d\" stroke=\"#e6e9ed\"/>", LEFT, y_of(plot, value),
                    RIGHT);
            write_text(plot->stream, LEFT - 6, y_of(plot, value) + 4, "end", 0, label);
        }
    }
}

// Labels that do not fit side by side are slanted, and need this much more height.
static int32_t slant_height(const struct svg_axis *axis)
{
    size_t longest = 0;
    for (size_t index = 0; index < axis->label_count; index++)
        longest = strlen(axis->labels[index]) > longest ? strlen(axis->labels[index]) : longest;
    if ((longest + 1) * LETTER_WIDTH * axis->label_count <= RIGHT - LEFT)
        return 0;
    return (int32_t)(longest < MOST_SLANTED_LETTERS ? longest + 1 : MOST_SLANTED_LETTERS) * LETTER_WIDTH * 2 /
           3;
}

static void draw_labels(const struct svg_plot *plot, bool slanted)
{
    size_t stride = plot->x.label_count * LINE_HEIGHT / (RIGHT - LEFT) + 1;
    for (size_t index = 0; index < plot->x.label_count; index += slanted ? stride : 1)
        write_text(plot->stream, x_of(plot, (double)index), BOTTOM + LINE_HEIGHT, slanted ? "end" : "middle",
                   slanted ? -45 : 0, plot->x.labels[index]);
}

void svg_begin(struct svg_plot *plot)
{
    FILE *stream = plot->stream;
    settle_range(&plot->x);
    settle_range(&plot->y);
    double step = tick_step(&plot->y);
    plot->y.low = floor(plot->y.low / step) * step;
    plot->y.high = ceil(plot->y.high / step) * step;
    int32_t slant = slant_height(&plot->x);
    int32_t below = BOTTOM + slant + 2 * LINE_HEIGHT + 4;
    int32_t height = below + LINE_HEIGHT * (int32_t)plot->series_count + 12;
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
            "font-family=\"sans-serif\" font-size=\"12\" fill=\"#1c2128\" role=\"img\" aria-label=\"",
            WIDTH, height, WIDTH, height);
    html_text(stream, plot->title);
    fputs(
        "\">\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/><g font-weight=\"bold\" font-size=\"13\">",
        stream);
    write_text(stream, LEFT, TOP - 14, "start", 0, plot->title);
    fputs("</g>", stream);
    draw_ticks(plot, &plot->y, step);
    if (plot->x.labels)
        draw_labels(plot, slant != 0);
    else
        draw_ticks(plot, &plot->x, tick_step(&plot->x));
    fprintf(stream, "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#57606a\"/>", LEFT, TOP, BOTTOM, RIGHT);
    write_text(stream, (LEFT + RIGHT) / 2.0, below, "middle", 0, plot->x.title);
    write_text(stream, 12, (TOP + BOTTOM) / 2.0, "middle", -90, plot->y.title);
    for (size_t series = 0; series < plot->series_count; series++) {
        int32_t y = below + LINE_HEIGHT * (int32_t)(series + 1);
        fprintf(stream, "<path d=\"M%d %dh10v10h-10z\" fill=\"%s\"/>", LEFT, y - 9, svg_colour(series));
        write_text(stream, LEFT + 16, y, "start", 0, plot->series[series]);
    }
}

void svg_end(const struct svg_plot *plot)
{
    fputs("</svg>\n", plot->stream);
}

static void draw_error_bar(const struct svg_plot *plot, struct svg_point point, const char *colour)
{
    if (point.low < point.high)
        fprintf(plot->stream, "<path d=\"M%.1f %.1fh4h-2V%.1fh-2h4\" fill=\"none\" stroke=\"%s\"/>",
                x_of(plot, point.x) - 2, y_of(plot, point.low), y_of(plot, point.high), colour);
}

void svg_bar(const struct svg_plot *plot, size_t series, struct svg_point point, double width,
             const char *tip)
{
    if (isnan(point.y))
        return;
    double left = x_of(plot, point.x - width / 2);
    double top = y_of(plot, fmax(point.y, 0));
    fprintf(plot->stream, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\">", left,
            top, x_of(plot, point.x + width / 2) - left, y_of(plot, fmin(point.y, 0)) - top,
            svg_colour(series));
    if (tip)
        html_element(plot->stream, "title", NULL, tip);
    fputs("</rect>", plot->stream);
    draw_error_bar(plot, point, "#1c2128");
    fputc('\n', plot->stream);
}

void svg_line(const struct svg_plot *plot, size_t series, const struct svg_point *points, size_t count)
{
    const char *colour = svg_colour(series);
    for (const struct svg_point *point = points; point < points + count; point++) {
        if (isnan(point->y))
            continue;
        double x = x_of(plot, point->x);
        double y = y_of(plot, point->y);
        if (point > points && !isnan(point[-1].y))
            fprintf(plot->stream, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\" stroke-width=\"1.5\"/>",
                    x_of(plot, point[-1].x), y_of(plot, point[-1].y), x, y, colour);
        draw_error_bar(plot, *point, colour);
        fprintf(plot->stream, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>\n", x, y, colour);
    }
}
