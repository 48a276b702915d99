// Small whole programs, each of one or two hundred thousand instructions. They use no library, whose code
// would depend on the chip.
#include "traces/probes/probe.h"

#define PROGRAM __attribute__((noipa)) static uint64_t

enum {
    TEXT_SIZE = 1 << 15,
    KEYS = 1 << 15,
    NODES = 1 << 13,
    EDGES = 4,
};

static uint64_t state = 1;
static uint8_t text[TEXT_SIZE];
static uint32_t sorted_keys[KEYS];
static uint16_t edges[NODES][EDGES];

static uint32_t draw(void)
{
    return (uint32_t)next_random(&state);
}

// The text is words, mostly repeats of earlier ones.
static void make_inputs(const struct probe *probe)
{
    (void)probe;
    if (sorted_keys[1])
        return;
    for (uint32_t i = 0; i < TEXT_SIZE; i++)
        text[i] = i > 300 && draw() % 6 ? text[i - 300] : " 01etaoin,"[draw() % 10];
    for (uint32_t i = 0; i < KEYS; i++)
        sorted_keys[i] = i * (UINT32_MAX / KEYS);
    for (uint32_t i = 0; i < NODES * EDGES; i++)
        edges[i / EDGES][i % EDGES] = draw() % NODES;
}

PROGRAM search(void)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < 800; i++) {
        uint32_t key = draw(), low = 0, high = KEYS;
        while (low < high) {
            uint32_t middle = (low + high) / 2;
            if (sorted_keys[middle] < key)
                low = middle + 1;
            else
                high = middle;
        }
        total += low;
    }
    return total;
}

static void partition_sort(uint32_t *values, int32_t low, int32_t high)
{
    if (low >= high)
        return;
    uint32_t pivot = values[(low + high) / 2];
    int32_t left = low, right = high;
    while (left <= right) {
        while (values[left] < pivot)
            left++;
        while (values[right] > pivot)
            right--;
        if (left <= right) {
            uint32_t held = values[left];
            values[left++] = values[right];
            values[right--] = held;
        }
    }
    partition_sort(values, low, right);
    partition_sort(values, left, high);
}

PROGRAM quicksort(void)
{
    static uint32_t values[1200];
    for (uint32_t i = 0; i < COUNT_OF(values); i++)
        values[i] = draw();
    partition_sort(values, 0, COUNT_OF(values) - 1);
    return values[0];
}

PROGRAM checksum(void)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < TEXT_SIZE / 2; i++)
        sum = sorted_keys[(sum ^ text[i]) & 0xff] ^ sum >> 8;
    return sum;
}

PROGRAM matrix(void)
{
    enum {
        SIDE = 27
    };
    static double left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];
    for (uint32_t i = 0; i < SIDE; i++)
        left[i][i] = right[i][SIDE - 1 - i] = i + 0.5;
    for (uint32_t i = 0; i < SIDE; i++)
        for (uint32_t j = 0; j < SIDE; j++) {
            double sum = 0;
            for (uint32_t k = 0; k < SIDE; k++)
                sum += left[i][k] * right[k][j];
            product[i][j] = sum;
        }
    return (uint64_t)product[3][SIDE - 4];
}

PROGRAM fractal(void)
{
    uint64_t total = 0;
    for (uint32_t point = 0; point < 30 * 30; point++) {
        uint32_t row = point / 30;
        double real = point % 30 / 12.0 - 2, imaginary = row / 15.0 - 1, x = 0, y = 0;
        for (uint32_t step = 0; step < 24 && x * x + y * y < 4; step++, total++) {
            double next = x * x - y * y + real;
            y = 2 * x * y + imaginary;
            x = next;
        }
    }
    return total;
}

PROGRAM interpreter(void)
{
    uint64_t stack[8] = {0}, top = 0;
    for (uint32_t i = 0; i < 12000; i++) {
        uint64_t *slot = &stack[top % 8];
        switch (text[i % 90] % 8) {
        case 0:
            stack[++top % 8] = i;
            break;
        case 1:
            *slot += stack[--top % 8];
            break;
        case 2:
            *slot *= 3;
            break;
        case 4:
            *slot ^= *slot >> 5;
            break;
        case 5:
            top += 3;
            break;
        case 6:
            *slot = -*slot;
            break;
        default:
            *slot += 1;
        }
    }
    return stack[0];
}

PROGRAM graph(void)
{
    static uint32_t seen[NODES], visit;
    static uint16_t queue[NODES];
    uint32_t tail = 1;
    queue[0] = draw() % NODES;
    seen[queue[0]] = ++visit;
    for (uint32_t head = 0; head < tail && head < 3000; head++)
        for (uint32_t i = 0; i < EDGES; i++) {
            uint16_t next = edges[queue[head]][i];
            if (seen[next] != visit) {
                seen[next] = visit;
                queue[tail++] = next;
            }
        }
    return tail;
}

PROGRAM sieve(void)
{
    static uint8_t crossed[15000], mark;
    uint64_t primes = 0;
    mark++;
    for (uint32_t i = 2; i < COUNT_OF(crossed); i++) {
        if (crossed[i] == mark)
            continue;
        primes++;
        for (uint32_t multiple = i * i; multiple < COUNT_OF(crossed); multiple += i)
            crossed[multiple] = mark;
    }
    return primes;
}

PROGRAM edit_distance(void)
{
    enum {
        LENGTH = 90
    };
    uint32_t row[LENGTH + 1];
    const uint8_t *from = text + draw() % 1000, *to = text + draw() % 1000;
    for (uint32_t j = 0; j <= LENGTH; j++)
        row[j] = j;
    for (uint32_t i = 0; i < LENGTH; i++) {
        uint32_t diagonal = row[0]++;
        for (uint32_t j = 1; j <= LENGTH; j++) {
            uint32_t replace = diagonal + (from[i] != to[j - 1]);
            uint32_t insert = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replace < insert ? replace : insert;
        }
    }
    return row[LENGTH];
}

PROGRAM euclid(void)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < 600; i++) {
        uint64_t larger = draw(), smaller = draw();
        while (smaller) {
            uint64_t rest = larger % smaller;
            larger = smaller;
            smaller = rest;
        }
        total += larger;
    }
    return total;
}

PROGRAM scanner(void)
{
    static uint32_t counts[1024];
    uint32_t word = 0, number = 0, total = 0;
    for (uint32_t i = 0; i < TEXT_SIZE / 2; i++) {
        uint8_t letter = text[i];
        if (letter >= 'a') {
            word = word * 33 + letter;
        } else if (letter >= '0') {
            number = number * 2 + letter - '0';
        } else {
            total += number + counts[word % COUNT_OF(counts)]++;
            word = number = 0;
        }
    }
    return total;
}

PROGRAM dictionary(void)
{
    struct entry {
        struct entry *next;
        uint32_t key, uses;
    };
    static struct entry entries[6000], *buckets[2048];
    uint32_t used = 0;
    for (uint32_t i = 0; i < COUNT_OF(buckets); i++)
        buckets[i] = NULL;
    for (uint32_t i = 0; i < COUNT_OF(entries); i++) {
        uint32_t key = draw() % 8192;
        struct entry **link = &buckets[key % COUNT_OF(buckets)];
        while (*link && (*link)->key != key)
            link = &(*link)->next;
        if (!*link)
            *(*link = &entries[used++]) = (struct entry){.key = key};
        (*link)->uses++;
    }
    return used;
}

__attribute__((noipa)) static uint64_t count_sums(uint32_t rest, uint32_t largest)
{
    uint64_t ways = rest == 0;
    for (uint32_t part = 1; part <= largest && part <= rest; part++)
        ways += count_sums(rest - part, part);
    return ways;
}

PROGRAM partitions(void)
{
    return count_sums(22, 22);
}

PROGRAM stencil(void)
{
    enum {
        SIDE = 100
    };
    static double grid[2][SIDE][SIDE];
    static uint32_t turn;
    turn ^= 1;
    double(*from)[SIDE] = grid[turn], (*to)[SIDE] = grid[!turn];
    for (uint32_t i = 1; i < SIDE - 1; i++)
        for (uint32_t j = 1; j < SIDE - 1; j++)
            to[i][j] = 1 + (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 8;
    return (uint64_t)to[1][1];
}

PROGRAM decimal(void)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < 900; i++) {
        volatile uint8_t digits[10];
        uint32_t count = 0;
        for (uint32_t value = draw() >> i % 16; value; value /= 10)
            digits[count++] = value % 10;
        while (count)
            total = total * 10 + digits[--count];
    }
    return total;
}

static const struct {
    const char *name;
    uint64_t (*run)(void);
} programs[] = {
    {"search", search},   {"quicksort", quicksort},     {"checksum", checksum},
    {"matrix", matrix},   {"interpreter", interpreter}, {"graph", graph},
    {"sieve", sieve},     {"scanner", scanner},         {"edit_distance", edit_distance},
    {"euclid", euclid},   {"dictionary", dictionary},   {"partitions", partitions},
    {"stencil", stencil}, {"decimal", decimal},         {"fractal", fractal},
};

static void run_program(const struct probe *probe, uint64_t times)
{
    static volatile uint64_t sink;
    while (times--)
        sink += programs[probe->size].run();
}

void add_programs(void)
{
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        add_probe((struct probe){.prepare = make_inputs,
                                 .run = run_program,
                                 .size = i,
                                 .warm = 3,
                                 .count = 1,
                                 .units = 1,
                                 .compiled = true},
                  "program/%s", programs[i].name);
}
