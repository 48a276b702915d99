// Repeatable input, and a hash for the output.
#pragma once

#include <inttypes.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline)) static

static inline uint64_t draw(void)
{
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

// From -1 to 1.
static inline double draw_real(void)
{
    return (double)(int32_t)draw() * 0x1p-31;
}

static inline void fill(void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at++)
        ((uint8_t *)bytes)[at] = (uint8_t)draw();
}

static inline uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash ^ value ^ hash >> 31) * 0x100000001b3;
}

KERNEL void show(const char *name, const void *bytes, size_t size)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < size; at++)
        hash = mix(hash, ((const uint8_t *)bytes)[at]);
    printf("%s %016" PRIx64 "\n", name, hash);
}

#define SHOW(object) show(#object, &(object), sizeof(object))
