// Plots in SVG, for a page or as files of their own. Titles and labels are escaped here.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct svg_axis {
    const char *title;
    double low, high; // of the data; svg_begin() widens the y axis to round numbers
    bool percent;     // the values are shares of 1
    bool whole;       // ticks fall on whole numbers
    // Or named places, for x only: labels[i] stands at i, and `low` and `high` are not read.
    const char *const *labels;
    size_t label_count;
};

struct svg_plot {
    FILE *stream;
    const char *title;
    struct svg_axis x, y;
    const char *const *series; // names for a legend below the plot, or NULL
    size_t series_count;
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
// Dots, joined in the order given; call it for each point alone to leave them unjoined.
void svg_line(const struct svg_plot *plot, size_t series, const struct svg_point *points, size_t count);

const char *svg_colour(size_t series);
