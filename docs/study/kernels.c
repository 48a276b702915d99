// Usage: kernels NAME
// Small programs for the study, each bound by something else.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIDE = 256,
    COUNT = 16384,
};

static volatile uint64_t sink;
static uint64_t state = 1;
static uint32_t numbers[COUNT];
static double matrix[SIDE][SIDE], vector[SIDE];

// Marsaglia's xorshift.
static uint32_t draw(void)
{
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return (uint32_t)(state >> 20);
}

static void multiply_matrix_and_vector(void)
{
    for (uint32_t pass = 0; pass < 12; pass++) {
        for (uint32_t row = 0; row < SIDE; row++) {
            double sum = 0;
            for (uint32_t column = 0; column < SIDE; column++)
                sum += matrix[row][column] * vector[column];
            vector[row] = sum;
        }
    }
    sink = (uint64_t)vector[0];
}

static void branch_at_random(void)
{
    for (uint32_t pass = 0; pass < 16; pass++)
        for (uint32_t index = 0; index < COUNT; index++)
            if (numbers[index] >> pass & 1)
                sink = index;
}

static int compare(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void sort(void)
{
    qsort(numbers, COUNT, sizeof *numbers, compare);
}

static void find_common_divisors(void)
{
    for (uint32_t index = 1; index < COUNT; index++) {
        uint32_t a = numbers[index - 1];
        for (uint32_t b = numbers[index], rest = 0; b; a = b, b = rest)
            rest = a % b;
        sink = a;
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kernels[] = {{"matvec", multiply_matrix_and_vector},
                   {"branchy", branch_at_random},
                   {"qsort", sort},
                   {"gcd", find_common_divisors}};
    for (uint32_t index = 0; index < COUNT; index++)
        numbers[index] = draw();
    for (uint32_t index = 0; index < SIDE; index++)
        matrix[index][draw() % SIDE] = vector[index] = 1;
    for (size_t index = 0; argc == 2 && index < sizeof kernels / sizeof *kernels; index++) {
        if (strcmp(argv[1], kernels[index].name) == 0) {
            kernels[index].run();
            return 0;
        }
    }
    return 2;
}
