// Usage: sprintf-rand [ITERATIONS]
// Short libc calls in a loop: the kind of program on which POWER7's SIAR gave impossible call graphs.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_ITERATIONS = 450000 // enough for 20,000 samples on POWER7 at the default period
};

int main(int argc, char **argv)
{
    char *end = "";
    int64_t iterations = argc > 1 ? strtoll(argv[1], &end, 10) : DEFAULT_ITERATIONS;
    if (*end || iterations <= 0) {
        fputs("the argument must be a decimal number above 0\n", stderr);
        return 2;
    }
    uint32_t checksum = 0;
    for (int64_t i = 0; i < iterations; i++) {
        char text[16];
        int32_t length = sprintf(text, "%d", rand());
        checksum = checksum * 31 + (uint32_t)text[length - 1];
    }
    printf("checksum %u\n", checksum);
    return 0;
}
