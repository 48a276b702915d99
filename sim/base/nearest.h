// Finds the known word that a misspelt one was probably meant to be.
#pragma once

#include <stddef.h>

// Start with {.word = WORD}, and offer every known word.
struct nearest {
    const char *word;
    const char *best; // NULL while nothing is close
    size_t distance;
};

// Letter case is ignored, and the first of equally close candidates stays.
void nearest_offer(struct nearest *nearest, const char *candidate);
