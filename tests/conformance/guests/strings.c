// The C library's routines, which it picks by the CPU, at many lengths and against the end of a mapping.
#include "common.h"

#include <strings.h>
#include <sys/mman.h>
#include <wchar.h>

enum {
    AREA = 1 << 16
};

static char *guarded_end(void)
{
    char *area = mmap(NULL, 2 * (size_t)AREA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(area + AREA, AREA, PROT_NONE);
    return area + AREA;
}

static uint64_t place(const char *found, const char *text)
{
    return found ? (uint64_t)(found - text) : UINT64_MAX;
}

static uint64_t sign(int32_t order)
{
    return (order > 0) - (order < 0);
}

KERNEL uint64_t try_length(char *text, char *copy, size_t length)
{
    for (size_t at = 0; at < length; at++)
        text[at] = (char)('A' + draw() % 58);
    text[length] = '\0';
    memset(copy, 0, length + 1);
    uint64_t hash = mix(strlen(text), strnlen(text, length / 2));
    hash = mix(hash, place(stpcpy(copy, text), copy));
    copy[length * 2 / 3] ^= length ? 0x20 : 0;
    hash = mix(mix(hash, sign(strcmp(text, copy))), sign(strncmp(text, copy, length / 2 + 9)));
    hash = mix(mix(hash, sign(memcmp(text, copy, length))), sign(strcasecmp(text, copy)));
    hash = mix(mix(hash, place(strchr(text, 'q'), text)), place(strrchr(text, 'Q'), text));
    hash =
        mix(mix(hash, place(memchr(text, 'z', length), text)), place(strstr(text, text + length / 2), text));
    hash = mix(mix(hash, strcspn(text, "xyz")), strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabc"));
    memmove(text + length / 4, text, length - length / 4);
    memmove(text, text + length / 3, length - length / 3);
    strncpy(copy, text + length / 2, length);
    memcpy(copy + length / 2, text, length / 2);
    for (size_t at = 0; at < length; at++)
        hash = mix(hash, (uint8_t)copy[at]);
    return hash;
}

KERNEL void try_conversions(void)
{
    for (int32_t round = 0; round < 20; round++) {
        char text[96];
        wchar_t wide[96];
        snprintf(text, sizeof(text), "%.*e %" PRId64, round, draw_real() * (double)draw(), (int64_t)draw());
        char *rest;
        double number = strtod(text, &rest);
        mbstowcs(wide, text, 96);
        printf("%s %a %llx %zu\n", text, number, strtoll(rest, NULL, 10), wcslen(wide));
    }
}

int main(void)
{
    char *first = guarded_end();
    char *second = guarded_end();
    uint64_t hashes[150];
    for (size_t index = 0; index < 150; index++) {
        size_t length = index < 140 ? index : 300 * (index - 139) + index % 7;
        hashes[index] = mix(try_length(first - length - 1, second - length - 1 - index % 17, length),
                            try_length(first - length - 1 - index % 33, second - length - 1, length));
    }
    SHOW(hashes);
    try_conversions();
    return 0;
}
