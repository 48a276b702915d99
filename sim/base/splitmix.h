// SplitMix64, for numbers that look random and are the same in every run.
#pragma once

#include <stdint.h>

static inline uint64_t splitmix_next(uint64_t *state)
{
    uint64_t value = *state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

// The number at that place in the sequence from 0.
static inline uint64_t scramble(uint64_t place)
{
    return splitmix_next(&(uint64_t){place * UINT64_C(0x9e3779b97f4a7c15)});
}
