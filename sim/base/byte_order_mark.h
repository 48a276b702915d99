// Some editors start a UTF-8 file with one.
#pragma once

#include <string.h>

// 0 if the text starts with none.
static inline size_t byte_order_mark_size(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";
    return strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}
