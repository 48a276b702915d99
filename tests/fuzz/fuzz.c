#include "tests/fuzz/fuzz.h"

#include "sim/base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char no_message[] = "(no message)";

void fuzz_write_file(const char *path, const uint8_t *data, size_t size)
{
    // Truncating a file makes some file systems wait for the disk.
    remove(path);
    FILE *stream = fopen(path, "w");
    if (!stream || fwrite(data, 1, size, stream) != size || fclose(stream))
        abort();
}

bool fuzz_accepted(bool accepted)
{
    if (!accepted && (!*failure() || strcmp(failure(), no_message) == 0))
        abort();
    fail("%s", no_message);
    return accepted;
}

void fuzz_touch(const void *memory, size_t size)
{
    for (size_t index = 0; index < size; index++)
        (void)((const volatile uint8_t *)memory)[index];
}
