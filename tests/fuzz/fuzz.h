// What the libFuzzer targets share. Each runs in a scratch folder.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_write_file(const char *path, const uint8_t *data, size_t size);

// Aborts if a parser refused its input without a message of its own. Returns `accepted`.
bool fuzz_accepted(bool accepted);

// Reads every byte, so that ASan checks them.
void fuzz_touch(const void *memory, size_t size);
