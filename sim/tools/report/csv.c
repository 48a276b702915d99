#include "sim/tools/report/csv.h"

#include <string.h>

void csv_text(FILE *stream, const char *text)
{
    if (!text || !*text)
        return;
    fputc('"', stream);
    if (strspn(text, "\t\r") || strspn(text + strspn(text, " \n"), "=+-@"))
        fputc('\'', stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputc('"', stream);
}
