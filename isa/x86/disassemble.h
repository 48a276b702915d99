// x86 instructions as text, in Intel's syntax.
#pragma once

#include <stddef.h>
#include <stdint.h>

// As disassemble().
uint32_t x86_disassemble(uint64_t address, const uint8_t *bytes, size_t size, char *text, size_t text_size);
