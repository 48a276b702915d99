// What programs need to time themselves, so that one binary answers on a chip and on the model.
#pragma once

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <x86intrin.h>

#define PROGRAM __attribute__((noipa)) static uint64_t
#define ROW(name) {#name, name}

struct program {
    const char *name;
    uint64_t (*run)(void);
};

enum {
    BYTES = 1 << 14,
    ADDITIONS = 200000,
};

static uint8_t bytes[BYTES];
static char prose[BYTES + 1];

static uint32_t below(uint32_t limit)
{
    static uint64_t counter;
    uint64_t bits = counter += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93;
    return (uint32_t)((bits >> 32) * limit >> 32);
}

PROGRAM additions(void)
{
    uint64_t sum = 1;
    for (uint32_t done = 0; done < ADDITIONS; done += 100)
        __asm__ volatile(".rept 100\nadd %0, %0\n.endr" : "+r"(sum));
    return sum;
}

static double fewest_ticks(uint64_t (*program)(void), uint64_t rounds)
{
    double fewest = INFINITY;
    for (uint32_t cpu = 0; rounds; rounds--) {
        uint64_t start = __rdtscp(&cpu);
        _mm_lfence();
        program();
        fewest = fmin(fewest, (double)(__rdtscp(&cpu) - start));
    }
    return fewest;
}

// The argument is the number of rounds. Prints the cycles of each program's fastest, up to one without a
// name.
static int time_programs(const struct program *program, int argc, char **argv)
{
    uint64_t rounds = argc == 2 ? strtoull(argv[1], NULL, 10) : 0;
    if (rounds == 0)
        return 2;
    for (uint32_t i = 0; i < BYTES; i++) {
        bytes[i] = (uint8_t)below(256);
        prose[i] = (char)(below(6) ? 'a' + below(1 + below(26)) : ' ');
    }
    for (; program->name; program++) {
        double ticks = fewest_ticks(program->run, rounds);
        printf("%s %.0f\n", program->name, ticks * ADDITIONS / fewest_ticks(additions, 4));
    }
    return 0;
}
