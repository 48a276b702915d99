// Usage: branchy ROUNDS
// Loops, calls and indirect calls whose edges differ widely in weight.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static volatile uint64_t odd_steps;

__attribute__((noinline)) static uint64_t collatz(uint64_t number)
{
    uint64_t steps = 0;
    for (; number > 1; steps++) {
        if (number % 2) {
            odd_steps++;
            number = 3 * number + 1;
        } else {
            number /= 2;
        }
    }
    return steps;
}

__attribute__((noinline)) static uint64_t digit_sum(uint64_t number)
{
    uint64_t sum = 0;
    for (number *= number * number; number; number /= 10)
        sum += number % 10;
    return sum;
}

int main(int argc, char **argv)
{
    static uint64_t (*volatile const functions[])(uint64_t) = {collatz, digit_sum, digit_sum};
    uint64_t rounds = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
    uint64_t total = 0;
    for (uint64_t number = 1; number <= 30 * rounds; number++)
        total += functions[number % 3](number);
    printf("%" PRIu64 " %" PRIu64 "\n", total, odd_steps);
    return 0;
}
