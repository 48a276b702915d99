// What our pages have in common. A page is one file, with no script and nothing to fetch.
#pragma once

#include <stdio.h>

// Text for an element or a quoted attribute, of HTML or SVG. NULL writes nothing.
void html_text(FILE *stream, const char *text);
// <tag class="style">text</tag>; `style` may be NULL.
void html_element(FILE *stream, const char *tag, const char *style, const char *text);

// All up to and with the heading; and the end. The style sheet has these classes:
//   note    small print               warning  a box that must be read
//   plots   a row of plots            wide     wraps a table that may scroll sideways
//   text    a left-aligned cell       code     the same in a fixed-width font; other cells are numbers
void html_begin(FILE *stream, const char *title);
void html_end(FILE *stream);
