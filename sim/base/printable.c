#include "sim/base/printable.h"

#include "sim/base/error.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool is_continuation(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

static bool is_harmless(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return !control && !reorders && !surrogate && code <= 0x10ffff;
}

// Of the first character, or 0 if its first byte must be escaped. mbrtoc32() would depend on the locale.
static size_t harmless_length(const char *text)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint8_t first = (uint8_t)*text;
    if (first < 0x80)
        return is_harmless(first);
    if (first < 0xc0 || first >= 0xf8)
        return 0;
    size_t length = 2 + (first >= 0xe0) + (first >= 0xf0);
    uint32_t code = first & (0x7f >> length);
    for (size_t index = 1; index < length; index++) {
        if (!is_continuation(text[index]))
            return 0;
        code = code << 6 | (text[index] & 0x3f);
    }
    return code >= least[length] && is_harmless(code) ? length : 0;
}

char *printable(const char *text, const char *kept)
{
    char *result = allocate(strlen(text) + 1, strlen("\\xff"));
    char *end = result;
    while (*text) {
        size_t length = strchr(kept, *text) ? 1 : harmless_length(text);
        if (length)
            end = mempcpy(end, text, length);
        else
            end += snprintf(end, sizeof "\\xff", "\\x%02x", (uint8_t)*text);
        text += length ? length : 1;
    }
    return reallocate(result, (size_t)(end - result) + 1, 1);
}

size_t whole_characters(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    while (length && is_continuation(text[length]))
        length--;
    return length;
}
