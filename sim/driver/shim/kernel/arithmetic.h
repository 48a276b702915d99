// Minimum, maximum, rounding and division.
#pragma once

#define SHIM_CHOOSE(type, first, comparison, second)                                                         \
    ({                                                                                                       \
        type shim_pair[2] = {(first), (second)};                                                             \
        shim_pair[0] comparison shim_pair[1] ? shim_pair[0] : shim_pair[1];                                  \
    })
#define min_t(type, first, second) SHIM_CHOOSE(type, first, <, second)
#define max_t(type, first, second) SHIM_CHOOSE(type, first, >, second)
#define min(first, second) min_t(typeof((first) + (second)), first, second)
#define max(first, second) max_t(typeof((first) + (second)), first, second)
#define clamp(value, low, high) min(max(value, low), high)
#define clamp_t(type, value, low, high) min_t(type, max_t(type, value, low), high)
#define swap(first, second)                                                                                  \
    do {                                                                                                     \
        typeof(first) shim_held = (first);                                                                   \
        (first) = (second);                                                                                  \
        (second) = shim_held;                                                                                \
    } while (0)

// `unit` is a power of two.
#define round_down(value, unit) ((value) & ~((typeof(value))(unit) - 1))
#define round_up(value, unit) round_down((value) + ((typeof(value))(unit) - 1), unit)
#define ALIGN round_up
#define ALIGN_DOWN round_down
#define IS_ALIGNED(value, unit) (round_down(value, unit) == (value))

#define DIV_ROUND_UP(value, divisor) (((value) + (divisor) - 1) / (divisor))
#define div_u64(value, divisor) ((u64)(value) / (u32)(divisor))
#define div64_u64(value, divisor) ((u64)(value) / (u64)(divisor))
