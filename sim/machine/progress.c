#include "sim/machine/progress.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    INTERVAL_MS = 250
};

static bool enabled, shown;
static int64_t last_ms;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void progress_enable(void)
{
    enabled = true;
    last_ms = now_ms();
}

void progress_show(const char *format, ...)
{
    if (!enabled || now_ms() - last_ms < INTERVAL_MS)
        return;
    last_ms = now_ms();
    // Asked each time, since a worker process sends its messages elsewhere.
    shown = isatty(STDERR_FILENO);
    if (!shown)
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs(ERASE_LINE "pmusim: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\r', stderr);
    fflush(stderr);
    va_end(arguments);
}

void progress_clear(void)
{
    if (shown && isatty(STDERR_FILENO)) {
        fputs(ERASE_LINE, stderr);
        fflush(stderr);
    }
    shown = false;
}
