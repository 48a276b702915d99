// Plots in SVG, for a page or as files of their own. Titles and labels are escaped here.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum svg_scale {
    SCALE_LINEAR,
    SCALE_LOG,        // `low` is above 0, and what is less lies on it
    SCALE_SIGNED_LOG, // logarithmic on both sides of 0, and nearly linear from -1 to 1
};

struct svg_axis {
    const char *title;
    double low, high; // of the data; svg_begin() widens a linear y axis to round numbers
    enum svg_scale scale;
    bool percent; // the values are shares of 1
    bool whole;   // ticks fall on whole numbers
    // Or named places, for x only; `low` and `high` are then not read. labels[i] stands at places[i], in any
    // order, or at i if there are no places.
    const char *const *labels;
    const double *places;
    size_t label_count;
};

// A style is a colour, a dash and a marker. The first are those of the address sources, by their kind.
enum {
    STYLE_PERFECT = 11, // a perfect sampler
    STYLE_OTHERS,       // the first for series that are no sources
    OTHER_STYLE_COUNT = 8,
};

struct svg_plot {
    FILE *stream;
    const char *title;
    struct svg_axis x, y;
    const char *const *series; // names, for the legend below the plot
    const size_t *styles;
    size_t series_count;
    bool bars; // the legend shows blocks, and not lines
};

// A y of NAN is a gap. There is an error bar if low < high.
struct svg_point {
    double x, y, low, high;
};

// Draws the title, axes and legend. Marks follow, and then svg_end().
void svg_begin(struct svg_plot *plot);
void svg_end(const struct svg_plot *plot);

// A bar centred on point.x, `width` wide in units of x. `tip` shows under the pointer, and may be NULL.
void svg_bar(const struct svg_plot *plot, size_t series, struct svg_point point, double width,
             const char *tip);
// Markers, joined in the order given; call it for each point alone to leave them unjoined.
void svg_line(const struct svg_plot *plot, size_t series, const struct svg_point *points, size_t count);
// A line that keeps each point's height until the next.
void svg_steps(const struct svg_plot *plot, size_t series, const struct svg_point *points, size_t count);
// Draws nothing, but shows the tip when the pointer is near the point.
void svg_tip(const struct svg_plot *plot, struct svg_point point, double width, const char *tip);

const char *svg_colour(size_t style);
