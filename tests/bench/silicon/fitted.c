// The whole programs that zen5 was fitted to. Usage: fitted ROUNDS
#include "self_timed.h"

#include <ctype.h>

PROGRAM merge_sort(void)
{
    static uint32_t halves[2][2048];
    uint32_t *from = halves[0], *to = halves[1];
    for (uint32_t i = 0; i < 2048; i++)
        from[i] = below(1000000);
    for (uint32_t run = 1; run < 2048; run *= 2) {
        for (uint32_t start = 0; start < 2048; start += 2 * run) {
            uint32_t left = start, right = start + run, end = start + 2 * run;
            for (uint32_t out = start; out < end; out++)
                to[out] = right == end || (left < start + run && from[left] <= from[right]) ? from[left++]
                                                                                            : from[right++];
        }
        uint32_t *merged = to;
        to = from;
        from = merged;
    }
    return from[1000];
}

PROGRAM collatz(void)
{
    uint64_t steps = 0;
    for (uint32_t i = 0; i < 400; i++)
        for (uint64_t n = 1 + below(1000000); n != 1; steps++)
            n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

PROGRAM life(void)
{
    static uint8_t cells[2][66][66];
    for (uint32_t i = 0; i < 64 * 64; i++)
        cells[0][1 + i / 64][1 + i % 64] = below(3) == 0;
    for (uint32_t turn = 0; turn < 4; turn++)
        for (uint32_t y = 1; y <= 64; y++)
            for (uint32_t x = 1; x <= 64; x++) {
                uint8_t(*old)[66] = cells[turn % 2];
                int32_t near = old[y - 1][x - 1] + old[y - 1][x] + old[y - 1][x + 1] + old[y][x - 1] +
                               old[y][x + 1] + old[y + 1][x - 1] + old[y + 1][x] + old[y + 1][x + 1];
                cells[1 - turn % 2][y][x] = near == 3 || (near == 2 && old[y][x]);
            }
    return cells[0][9][9];
}

PROGRAM union_find(void)
{
    static uint32_t parents[16384];
    uint64_t joined = 0;
    for (uint32_t i = 0; i < 16384; i++)
        parents[i] = i;
    for (uint32_t edge = 0; edge < 12000; edge++) {
        uint32_t ends[] = {below(16384), below(16384)};
        for (uint32_t *end = ends; end < ends + 2; end++)
            while (parents[*end] != *end)
                *end = parents[*end] = parents[parents[*end]];
        joined += ends[0] != ends[1];
        parents[ends[0]] = ends[1];
    }
    return joined;
}

PROGRAM knapsack(void)
{
    static uint32_t best[1500];
    memset(best, 0, sizeof best);
    for (uint32_t item = 0; item < 40; item++) {
        uint32_t weight = 1 + below(100), value = below(500);
        for (uint32_t room = 1499; room >= weight; room--)
            if (best[room - weight] + value > best[room])
                best[room] = best[room - weight] + value;
    }
    return best[1499];
}

PROGRAM fourier(void)
{
    static double real[2048], imaginary[2048];
    for (uint32_t i = 0; i < 2048; i++)
        real[i] = imaginary[2047 - i] = bytes[i];
    for (uint32_t half = 1024; half; half /= 2) {
        double turn_x = cos(M_PI / half), turn_y = -sin(M_PI / half);
        for (uint32_t start = 0; start < 2048; start += 2 * half) {
            double x = 1, y = 0;
            for (uint32_t i = start, j = start + half; i < start + half; i++, j++) {
                double dx = real[i] - real[j], dy = imaginary[i] - imaginary[j],
                       next = x * turn_x - y * turn_y;
                real[i] += real[j];
                imaginary[i] += imaginary[j];
                real[j] = dx * x - dy * y;
                imaginary[j] = dx * y + dy * x;
                y = x * turn_y + y * turn_x;
                x = next;
            }
        }
    }
    return (uint64_t)real[0];
}

PROGRAM big_factorial(void)
{
    static uint32_t limbs[200];
    uint32_t count = limbs[0] = 1;
    for (uint32_t factor = 2; factor <= 600; factor++) {
        uint64_t carry = 0;
        for (uint32_t i = 0; i < count; i++, carry /= 1000000000)
            limbs[i] = (uint32_t)((carry += (uint64_t)limbs[i] * factor) % 1000000000);
        if (carry)
            limbs[count++] = (uint32_t)carry;
    }
    return count;
}

PROGRAM base64(void)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    static char text[BYTES / 3 * 4];
    char *out = text;
    for (const uint8_t *in = bytes; in + 3 <= bytes + BYTES; in += 3) {
        uint32_t group = (uint32_t)(in[0] << 16 | in[1] << 8 | in[2]);
        for (int32_t shift = 18; shift >= 0; shift -= 6)
            *out++ = digits[group >> shift & 63];
    }
    return (uint8_t)text[below(sizeof text)];
}

PROGRAM darts(void)
{
    double total = 0;
    for (uint32_t i = 0; i < 10000; i++) {
        double x = below(65536) / 65536.0, y = below(65536) / 65536.0;
        if (x * x + y * y < 1)
            total += sqrt(1 - x * x - y * y);
    }
    return (uint64_t)total;
}

PROGRAM hanoi(uint32_t discs, uint32_t from, uint32_t to)
{
    if (discs == 0)
        return 0;
    uint64_t before = hanoi(discs - 1, from, 3 - from - to);
    return before + (to ^ from) + hanoi(discs - 1, 3 - from - to, to);
}

PROGRAM towers(void)
{
    return hanoi(13, 0, 2);
}

static int compare_suffixes(const void *left, const void *right)
{
    return memcmp(bytes + *(const uint16_t *)left, bytes + *(const uint16_t *)right, 24);
}

PROGRAM suffixes(void)
{
    static uint16_t starts[500];
    for (uint32_t i = 0; i < 500; i++)
        starts[i] = (uint16_t)below(BYTES - 24);
    qsort(starts, 500, sizeof *starts, compare_suffixes);
    return starts[0];
}

PROGRAM shortest_paths(void)
{
    uint32_t distances[200], done[200] = {0};
    const uint8_t *weights = bytes + below(BYTES / 2);
    for (uint32_t node = 0; node < 200; node++)
        distances[node] = node ? 1U << 30 : 0;
    for (uint32_t step = 0; step < 200; step++) {
        uint32_t nearest = 0, least = UINT32_MAX;
        for (uint32_t node = 0; node < 200; node++)
            if (!done[node] && distances[node] < least)
                least = distances[nearest = node];
        done[nearest] = 1;
        for (uint32_t node = 0; node < 200; node++)
            if (least + weights[nearest * 37 + node] < distances[node])
                distances[node] = least + weights[nearest * 37 + node];
    }
    return distances[199];
}

PROGRAM insertion_sort(void)
{
    static uint32_t keys[400];
    for (uint32_t i = 0; i < 400; i++) {
        uint32_t key = below(100000), at = i;
        for (; at && keys[at - 1] > key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
    return keys[200];
}

static void partition(uint32_t *keys, int32_t low, int32_t high)
{
    while (low < high) {
        uint32_t pivot = keys[(low + high) / 2];
        int32_t left = low, right = high;
        while (left <= right) {
            while (keys[left] < pivot)
                left++;
            while (keys[right] > pivot)
                right--;
            if (left <= right) {
                uint32_t key = keys[left];
                keys[left++] = keys[right];
                keys[right--] = key;
            }
        }
        partition(keys, low, right);
        low = left;
    }
}

PROGRAM quicksort(void)
{
    static uint32_t keys[1500];
    for (uint32_t i = 0; i < 1500; i++)
        keys[i] = below(100000);
    partition(keys, 0, 1499);
    return keys[700];
}

PROGRAM radix_sort(void)
{
    static uint32_t keys[2][4096];
    for (uint32_t i = 0; i < 4096; i++)
        keys[0][i] = below(UINT32_MAX);
    for (uint32_t pass = 0; pass < 4; pass++) {
        uint32_t starts[257] = {0}, *from = keys[pass % 2], *to = keys[1 - pass % 2];
        for (uint32_t i = 0; i < 4096; i++)
            starts[(from[i] >> 8 * pass & 255) + 1]++;
        for (uint32_t i = 0; i < 256; i++)
            starts[i + 1] += starts[i];
        for (uint32_t i = 0; i < 4096; i++)
            to[starts[from[i] >> 8 * pass & 255]++] = from[i];
    }
    return keys[0][9];
}

PROGRAM crc(void)
{
    static uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        uint32_t bits = i;
        for (uint32_t step = 0; step < 8; step++)
            bits = bits >> 1 ^ (bits & 1 ? 0xedb88320 : 0);
        table[i] = bits;
    }
    uint32_t sum = ~0U;
    for (uint32_t i = 0; i < BYTES; i++)
        sum = table[(sum ^ bytes[i]) & 255] ^ sum >> 8;
    return sum;
}

PROGRAM cipher(void)
{
    static uint32_t words[16];
#define TURN(a, b, c, n)                                                                                     \
    (words[a] += words[b], words[c] ^= words[a], words[c] = words[c] << (n) | words[c] >> (32 - (n)))
#define QUARTER(a, b, c, d) (TURN(a, b, d, 16), TURN(c, d, b, 12), TURN(a, b, d, 8), TURN(c, d, b, 7))
    words[0] = below(1000);
    for (uint32_t round = 0; round < 1500; round++) {
        QUARTER(0, 4, 8, 12), QUARTER(1, 5, 9, 13), QUARTER(2, 6, 10, 14), QUARTER(3, 7, 11, 15);
        QUARTER(0, 5, 10, 15), QUARTER(1, 6, 11, 12), QUARTER(2, 7, 8, 13), QUARTER(3, 4, 9, 14);
    }
    return words[3];
}

PROGRAM sieve(void)
{
    static uint8_t composite[30000];
    uint64_t primes = 0;
    memset(composite, 0, sizeof composite);
    for (uint32_t n = 2; n < sizeof composite; n++)
        if (!composite[n]) {
            primes++;
            for (uint32_t multiple = 2 * n; multiple < sizeof composite; multiple += n)
                composite[multiple] = 1;
        }
    return primes;
}

PROGRAM flood(void)
{
    static uint8_t walls[100 * 100];
    static uint16_t queue[100 * 100];
    for (uint32_t i = 0; i < 100 * 100; i++)
        walls[i] = i < 100 || i >= 9900 || i % 100 == 0 || below(5) == 0;
    uint32_t head = 0, tail = 0;
    for (uint16_t start = 5040; start < 5060; start++)
        queue[tail++] = start, walls[start] = 1;
    while (head < tail) {
        static const int32_t steps[] = {1, -1, 100, -100};
        int32_t cell = queue[head++];
        for (uint32_t way = 0; way < 4; way++)
            if (!walls[cell + steps[way]]) {
                walls[cell + steps[way]] = 1;
                queue[tail++] = (uint16_t)(cell + steps[way]);
            }
    }
    return tail;
}

PROGRAM bisection(void)
{
    static uint32_t keys[4096];
    for (uint32_t i = 0; i < 4096; i++)
        keys[i] = i * 7;
    uint64_t found = 0;
    for (uint32_t query = 0; query < 1500; query++) {
        uint32_t key = below(4096 * 7), low = 0, high = 4096;
        while (low < high) {
            uint32_t middle = (low + high) / 2;
            if (keys[middle] == key) {
                found++;
                break;
            }
            if (keys[middle] < key)
                low = middle + 1;
            else
                high = middle;
        }
    }
    return found;
}

PROGRAM mandelbrot(void)
{
    uint64_t total = 0;
    double shift = below(1000) / 1e4;
    for (int32_t row = 0; row < 32; row++)
        for (int32_t column = 0; column < 48; column++) {
            double x = 0, y = 0, real = column / 16.0 - 2 + shift, imaginary = row / 16.0 - 1;
            for (uint32_t step = 0; step < 40 && x * x + y * y < 4; step++, total++) {
                double next = x * x - y * y + real;
                y = 2 * x * y + imaginary;
                x = next;
            }
        }
    return total;
}

PROGRAM elimination(void)
{
    static double rows[48][49];
    for (uint32_t i = 0; i < 48; i++)
        for (uint32_t j = 0; j < 49; j++)
            rows[i][j] = bytes[i * 49 + j] + (i == j ? 5000 : 0);
    for (uint32_t pivot = 0; pivot < 48; pivot++)
        for (uint32_t i = pivot + 1; i < 48; i++) {
            double factor = rows[i][pivot] / rows[pivot][pivot];
            for (uint32_t j = pivot; j < 49; j++)
                rows[i][j] -= factor * rows[pivot][j];
        }
    return (uint64_t)rows[47][47];
}

PROGRAM blur(void)
{
    static uint8_t out[BYTES];
    for (uint32_t y = 1; y < 127; y++)
        for (const uint8_t *in = bytes + y * 128 + 1; in < bytes + y * 128 + 127; in++)
            out[in - bytes] = (uint8_t)((in[-129] + 2 * in[-128] + in[-127] + 2 * in[-1] + 5 * in[0] +
                                         2 * in[1] + in[127] + 2 * in[128] + in[129]) /
                                        17);
    return out[below(BYTES)];
}

PROGRAM filter(void)
{
    static float in[2048], out[2048], taps[29];
    for (uint32_t i = 0; i < 2048; i++)
        in[i] = bytes[i], taps[i % 29] = 1.0F / (float)(i + 1);
    for (uint32_t i = 0; i < 2000; i++) {
        float sum = 0;
        for (uint32_t tap = 0; tap < 29; tap++)
            sum += in[i + tap] * taps[tap];
        out[i] = sum;
    }
    return (uint64_t)out[below(2000)];
}

PROGRAM word_count(void)
{
    static uint16_t counts[1024];
    uint32_t hash = 0;
    for (const char *at = prose; *at; at++)
        if (isalpha((uint8_t)*at))
            hash = hash * 31 + (uint32_t)tolower((uint8_t)*at);
        else
            counts[hash % 1021]++, hash = 0;
    return counts[5];
}

PROGRAM strings(void)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < 1500; i++) {
        char word[64];
        const char *start = prose + below(BYTES - 100), *end = strchr(start, ' ');
        size_t length = (size_t)(end - start) % 40;
        memcpy(word, start, length);
        word[length] = 0;
        total += strlen(word) + (strcmp(word, prose + i) < 0);
    }
    return total;
}

PROGRAM allocator(void)
{
    static void *blocks[256];
    for (uint32_t i = 0; i < 3000; i++) {
        void **block = &blocks[below(256)];
        free(*block);
        *block = malloc(8 + below(300));
    }
    return blocks[0] != NULL;
}

PROGRAM decimal(void)
{
    char text[64];
    uint64_t total = 0;
    for (uint32_t i = 0; i < 400; i++) {
        snprintf(text, sizeof text, "%u:%x %s", below(1000000), i, "end");
        total += strtoul(text, NULL, 10);
    }
    return total;
}

PROGRAM waves(void)
{
    double total = 0;
    for (uint32_t i = 1; i < 1500; i++)
        total += sin(i * 0.01) * exp(i * -0.001) + log(i);
    return (uint64_t)total;
}

PROGRAM powers(void)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < 300; i++) {
        uint64_t modulus = 1000003 + below(1000000), base = 2 + i, result = 1;
        for (uint64_t exponent = modulus - 1; exponent; exponent /= 2, base = base * base % modulus)
            if (exponent & 1)
                result = result * base % modulus;
        total += result;
    }
    return total;
}

PROGRAM stack_machine(void)
{
    static const uint8_t code[] = {0, 1, 2, 0, 3, 4, 1, 5, 2, 0, 6, 3, 1, 4, 5, 7, 8};
    uint64_t stack[16] = {1, 2, 3}, *top = stack + 2;
    uint32_t left = 1500;
    for (const uint8_t *at = code; left;)
        switch (*at++) {
        case 0:
            *++top = left;
            break;
        case 1:
            top[1] = top[0], top++;
            break;
        case 2:
            top[-1] += top[0], top--;
            break;
        case 3:
            top[-1] *= top[0], top--;
            break;
        case 4:
            top[-1] ^= top[0], top--;
            break;
        case 5:
            *top >>= 1;
            break;
        case 6:
            *top = ~*top;
            break;
        case 7:
            left--;
            break;
        default:
            at = code;
        }
    return *top;
}

PROGRAM move_to_front(void)
{
    uint8_t order[256];
    uint64_t total = 0;
    for (uint32_t i = 0; i < 256; i++)
        order[i] = (uint8_t)(i + 96);
    for (const char *at = prose + below(8000), *end = at + 3000; at < end; at++) {
        uint8_t moved = order[0];
        uint32_t place = 0;
        while (moved != (uint8_t)*at) {
            uint8_t next = order[++place];
            order[place] = moved;
            moved = next;
        }
        order[0] = moved;
        total += place;
    }
    return total;
}

PROGRAM bit_packer(void)
{
    static uint8_t out[2 * BYTES];
    uint64_t bits = 0;
    uint32_t held = 0, size = 0;
    for (uint32_t i = 0; i < BYTES; i++) {
        uint32_t length = 3 + bytes[i] % 7;
        bits = bits << length | (bytes[i] & ((1U << length) - 1));
        for (held += length; held >= 8; held -= 8)
            out[size++] = (uint8_t)(bits >> (held - 8));
    }
    return out[size / 2];
}

PROGRAM closure(void)
{
    static uint32_t costs[36][36];
    for (uint32_t i = 0; i < 36 * 36; i++)
        costs[i / 36][i % 36] = 1 + below(1000);
    for (uint32_t via = 0; via < 36; via++)
        for (uint32_t from = 0; from < 36; from++)
            for (uint32_t to = 0; to < 36; to++)
                if (costs[from][via] + costs[via][to] < costs[from][to])
                    costs[from][to] = costs[from][via] + costs[via][to];
    return costs[1][2];
}

PROGRAM fibonacci(uint32_t n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

PROGRAM rabbits(void)
{
    return fibonacci(20);
}

PROGRAM trie(void)
{
    static uint16_t next[6000][8];
    uint16_t nodes = 1, node = 0;
    memset(next, 0, sizeof next);
    for (const char *at = prose + below(8000), *end = at + 5900; at < end; at++) {
        uint16_t *link = &next[node][*at & 7];
        if (*at == ' ')
            node = 0;
        else
            node = *link ? *link : (*link = nodes++);
    }
    return nodes;
}

PROGRAM permutations(void)
{
    uint8_t items[7] = {0, 1, 2, 3, 4, 5, 6};
    uint64_t total = 0;
    for (;;) {
        int32_t i = 5, j = 6;
        while (i >= 0 && items[i] > items[i + 1])
            i--;
        if (i < 0)
            return total;
        while (items[j] < items[i])
            j--;
        for (int32_t a = i, b = j, first = 1; a < b; a++, b = first ? 6 : b - 1, first = 0) {
            uint8_t item = items[a];
            items[a] = items[b];
            items[b] = item;
        }
        total += items[3];
    }
}

PROGRAM clusters(void)
{
    static float centres[8][3];
    uint64_t total = 0;
    for (uint32_t i = 0; i < 24; i++)
        centres[i / 3][i % 3] = (float)below(256);
    for (const uint8_t *point = bytes; point < bytes + 6000; point += 3) {
        float least = INFINITY;
        uint32_t nearest = 0;
        for (uint32_t centre = 0; centre < 8; centre++) {
            float distance = 0;
            for (uint32_t axis = 0; axis < 3; axis++)
                distance += ((float)point[axis] - centres[centre][axis]) *
                            ((float)point[axis] - centres[centre][axis]);
            if (distance < least)
                least = distance, nearest = centre;
        }
        total += nearest;
    }
    return total;
}

int main(int argc, char **argv)
{
    static const struct program programs[] = {ROW(merge_sort),
                                              ROW(collatz),
                                              ROW(life),
                                              ROW(union_find),
                                              ROW(knapsack),
                                              ROW(fourier),
                                              ROW(big_factorial),
                                              ROW(base64),
                                              ROW(darts),
                                              ROW(towers),
                                              ROW(suffixes),
                                              ROW(shortest_paths),
                                              ROW(insertion_sort),
                                              ROW(quicksort),
                                              ROW(radix_sort),
                                              ROW(crc),
                                              ROW(cipher),
                                              ROW(sieve),
                                              ROW(flood),
                                              ROW(bisection),
                                              ROW(mandelbrot),
                                              ROW(elimination),
                                              ROW(blur),
                                              ROW(filter),
                                              ROW(word_count),
                                              ROW(strings),
                                              ROW(allocator),
                                              ROW(decimal),
                                              ROW(waves),
                                              ROW(powers),
                                              ROW(stack_machine),
                                              ROW(move_to_front),
                                              ROW(bit_packer),
                                              ROW(closure),
                                              ROW(rabbits),
                                              ROW(trie),
                                              ROW(permutations),
                                              ROW(clusters),
                                              {0}};
    return time_programs(programs, argc, argv);
}
