#include "sim/base/error.h"

#include "sim/base/printable.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static char *message;

static void *checked(void *memory)
{
    if (!memory) {
        fputs("pmusim: out of memory\n", stderr);
        exit(STATUS_REFUSED);
    }
    return memory;
}

static char *format_arguments(const char *format, va_list arguments)
{
    char *text = NULL;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

// A message may quote names from the program and its files.
static char *format_message(const char *format, va_list arguments)
{
    char *text = format_arguments(format, arguments);
    char *safe = printable(text, "\n\t");
    free(text);
    return safe;
}

int32_t fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_message(format, arguments);
    va_end(arguments);
    free(message);
    message = text;
    return -1;
}

const char *failure(void)
{
    return message ? message : "";
}

void warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_message(format, arguments);
    va_end(arguments);
    fprintf(stderr, "pmusim: warning: %s\n", text);
    free(text);
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *reallocate(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size));
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_arguments(format, arguments);
    va_end(arguments);
    return text;
}
