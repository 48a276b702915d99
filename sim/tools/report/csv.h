// Cells of a CSV file, as RFC 4180 has them. The caller writes the commas and the newlines.
#pragma once

#include <stdio.h>

// Quotes the text; NULL gives an empty cell. Text that a spreadsheet would run as a formula gets an
// apostrophe in front, so write numbers with printf, not with this.
void csv_text(FILE *stream, const char *text);
