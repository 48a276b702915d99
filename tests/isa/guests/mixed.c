// A guest that goes through much of glibc: formatting, sorting, strings, atomics and floating point.
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef ROUNDS
#define ROUNDS 40
#endif

static int compare(const void *left, const void *right)
{
    return strcmp(left, right);
}

int main(void)
{
    static char lines[16][80];
    static char block[5000];
    static atomic_long total;
    for (int round = 0; round < ROUNDS; round++) {
        double number = rand() / 1000.0;
        sprintf(lines[round % 16], "%d %g %.9f %Lg", rand(), sin(number), sqrt(number), number / 3.0L);
        memset(block, round % 2, sizeof(block) - round % 100);
        memmove(block + round % 100, lines, sizeof(lines));
        qsort(lines, 16, sizeof(lines[0]), compare);
        total += (long)strtod(strchr(lines[15], ' '), NULL) + block[round % 1000] + (long)strlen(lines[15]);
    }
    for (int line = 0; line < 16; line++)
        puts(lines[line]);
    printf("%ld\n", total);
    return 0;
}
