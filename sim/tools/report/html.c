#include "sim/tools/report/html.h"

#include <stdint.h>

static const char style_sheet[] =
    "body{font:15px/1.5 system-ui,sans-serif;color:#1c2128;background:#fff;max-width:1180px;"
    "margin:0 auto;padding:16px 24px 64px}\n"
    "h1{font-size:26px;line-height:1.25;overflow-wrap:anywhere}\n"
    "h2{font-size:20px;margin:40px 0 8px;border-bottom:1px solid #d0d7de}\n"
    "h3{font-size:16px;margin:24px 0 4px;overflow-wrap:anywhere}\n"
    "p{max-width:860px;margin:8px 0}a{color:#0b5cad}nav a{margin-right:14px;display:inline-block}\n"
    "table{border-collapse:collapse;margin:8px 0;font-size:14px}\n"
    "th,td{padding:3px 10px;text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums;"
    "border-bottom:1px solid #e6e9ed;vertical-align:top}\n"
    "th{background:#f3f5f7}summary{cursor:pointer;margin:6px 0;overflow-wrap:anywhere}\n"
    ".text,.code{text-align:left;white-space:normal;overflow-wrap:break-word}\n"
    "td.text,td.code{max-width:420px}\n"
    "code,.code{font:13px/1.6 ui-monospace,monospace}code{overflow-wrap:anywhere}\n"
    ".note{color:#57606a;font-size:13px}\n"
    ".warning{background:#fff6dd;border-left:4px solid #d49b00;padding:8px 12px}\n"
    ".plots{display:flex;flex-wrap:wrap;gap:8px 24px}.plots svg{max-width:100%;height:auto}\n"
    ".wide{overflow-x:auto}\n";

void html_text(FILE *stream, const char *text)
{
    static const char *const entities[UINT8_MAX + 1] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"};
    for (; text && *text; text++) {
        if (entities[(uint8_t)*text])
            fputs(entities[(uint8_t)*text], stream);
        else
            fputc(*text, stream);
    }
}

void html_element(FILE *stream, const char *tag, const char *style, const char *text)
{
    if (style)
        fprintf(stream, "<%s class=\"%s\">", tag, style);
    else
        fprintf(stream, "<%s>", tag);
    html_text(stream, text);
    fprintf(stream, "</%s>", tag);
}

void html_begin(FILE *stream, const char *title)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n",
          stream);
    html_element(stream, "title", NULL, title);
    fprintf(stream, "\n<style>\n%s</style>\n</head>\n<body>\n", style_sheet);
    html_element(stream, "h1", NULL, title);
    fputc('\n', stream);
}

void html_end(FILE *stream)
{
    fputs("</body>\n</html>\n", stream);
}
