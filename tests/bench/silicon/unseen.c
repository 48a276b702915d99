// Whole programs that no config and no probe has been fitted to. Keep it so. Usage: unseen ROUNDS
#include "self_timed.h"

PROGRAM shell_sort(void)
{
    static int32_t keys[1200];
    for (uint32_t i = 0; i < 1200; i++)
        keys[i] = (int32_t)below(1 << 20);
    for (uint32_t gap = 364; gap; gap /= 3)
        for (uint32_t i = gap; i < 1200; i++) {
            int32_t key = keys[i];
            uint32_t at = i;
            for (; at >= gap && keys[at - gap] > key; at -= gap)
                keys[at] = keys[at - gap];
            keys[at] = key;
        }
    return (uint64_t)keys[600];
}

PROGRAM fenwick_tree(void)
{
    static uint32_t sums[4097];
    uint64_t inversions = 0;
    memset(sums, 0, sizeof sums);
    for (uint32_t i = 0; i < 3000; i++) {
        uint32_t key = 1 + below(4096);
        for (uint32_t at = key; at; at &= at - 1)
            inversions += sums[at];
        for (uint32_t at = key; at <= 4096; at += at & -at)
            sums[at]++;
    }
    return inversions;
}

PROGRAM adler(void)
{
    uint32_t low = 1 + below(100), high = 0;
    for (uint32_t i = 0; i < BYTES; i++) {
        low = (low + bytes[i]) % 65521;
        high = (high + low) % 65521;
    }
    return high << 16 | low;
}

PROGRAM stream_cipher(void)
{
    static uint8_t state[256], out[BYTES];
    for (uint32_t i = 0; i < 256; i++)
        state[i] = (uint8_t)i;
    uint8_t left = 0, right = (uint8_t)below(256);
    for (uint32_t i = 0; i < BYTES; i++) {
        uint8_t held = state[++left];
        right += held;
        state[left] = state[right];
        state[right] = held;
        out[i] = bytes[i] ^ state[(uint8_t)(held + state[left])];
    }
    return out[below(BYTES)];
}

PROGRAM horspool(void)
{
    uint64_t found = 0;
    for (uint32_t search = 0; search < 6; search++) {
        const uint8_t *text = (const uint8_t *)prose, *pattern = text + below(BYTES - 6);
        uint8_t skips[256];
        memset(skips, 6, sizeof skips);
        for (uint32_t i = 0; i < 5; i++)
            skips[pattern[i]] = (uint8_t)(5 - i);
        for (uint32_t at = 0; at + 6 < BYTES; at += skips[text[at + 5]]) {
            uint32_t left = 6;
            while (left && text[at + left - 1] == pattern[left - 1])
                left--;
            found += !left;
        }
    }
    return found;
}

PROGRAM common_subsequence(void)
{
    static uint16_t lengths[2][201];
    const char *one = prose + below(BYTES - 200), *other = prose + below(BYTES - 200);
    memset(lengths, 0, sizeof lengths);
    for (uint32_t i = 0; i < 200; i++) {
        uint16_t *above = lengths[i % 2], *row = lengths[1 - i % 2];
        for (uint32_t j = 0; j < 200; j++)
            row[j + 1] = one[i] == other[j] ? above[j] + 1 : row[j] > above[j + 1] ? row[j] : above[j + 1];
    }
    return lengths[0][200];
}

PROGRAM chained_table(void)
{
    static struct link {
        struct link *next;
        uint32_t key;
    } links[4000], *buckets[1021];
    uint32_t used = 0;
    memset(buckets, 0, sizeof buckets);
    for (uint32_t i = 0; i < 4000; i++) {
        uint32_t key = below(6000);
        struct link **bucket = &buckets[key % 1021], *link = *bucket;
        while (link && link->key != key)
            link = link->next;
        if (!link) {
            links[used] = (struct link){*bucket, key};
            *bucket = &links[used++];
        }
    }
    return used;
}

PROGRAM weekdays(void)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < 5000; i++) {
        uint32_t year = 1600 + below(800), month = 1 + below(12), day = 1 + i % 28;
        if (month < 3) {
            month += 12;
            year--;
        }
        total += (day + 13 * (month + 1) / 5 + year + year / 4 - year / 100 + year / 400) % 7;
    }
    return total;
}

PROGRAM pendulum(void)
{
    double angle = 1 + below(100) / 100.0, speed = 0;
    for (uint32_t step = 0; step < 2000; step++) {
        double pull = -sin(angle), middle = -sin(angle + speed * 0.005);
        angle += (speed + pull * 0.005) * 0.01;
        speed += middle * 0.01;
    }
    return (uint64_t)(1000 * fabs(angle));
}

PROGRAM rays(void)
{
    uint64_t hits = 0;
    for (uint32_t ray = 0; ray < 1000; ray++) {
        float x = (float)below(200) / 100 - 1, y = (float)below(200) / 100 - 1;
        float length = sqrtf(x * x + y * y + 1), nearest = INFINITY;
        for (const uint8_t *sphere = bytes; sphere < bytes + 36; sphere += 3) {
            float across = (float)sphere[0] - 128, up = (float)sphere[1] - 128, away = (float)sphere[2] + 100;
            float along = (across * x + up * y + away) / length;
            float inside = 2500 + along * along - across * across - up * up - away * away;
            if (inside > 0 && along - sqrtf(inside) < nearest)
                nearest = along - sqrtf(inside);
        }
        hits += nearest < INFINITY;
    }
    return hits;
}

PROGRAM relaxation(void)
{
    static double heat[48][48];
    for (uint32_t i = 0; i < 48; i++)
        heat[0][i] = below(100);
    for (uint32_t sweep = 0; sweep < 8; sweep++)
        for (uint32_t y = 1; y < 47; y++)
            for (uint32_t x = 1; x < 47; x++)
                heat[y][x] = (heat[y - 1][x] + heat[y + 1][x] + heat[y][x - 1] + heat[y][x + 1] + 1) / 4;
    return (uint64_t)heat[5][5];
}

PROGRAM dither(void)
{
    static int16_t errors[130][130];
    uint64_t lit = 0;
    int32_t bias = (int32_t)below(30);
    memset(errors, 0, sizeof errors);
    for (uint32_t y = 0; y < 100; y++)
        for (uint32_t x = 1; x <= 128; x++) {
            int32_t level = bytes[y * 128 + x] + bias + errors[y][x] / 16,
                    error = level > 127 ? level - 255 : level;
            lit += level > 127;
            errors[y][x + 1] += (int16_t)(7 * error);
            errors[y + 1][x - 1] += (int16_t)(3 * error);
            errors[y + 1][x] += (int16_t)(5 * error);
            errors[y + 1][x + 1] += (int16_t)error;
        }
    return lit;
}

PROGRAM lines(void)
{
    static uint8_t canvas[128][128];
    for (uint32_t line = 0; line < 400; line++) {
        int32_t x = (int32_t)below(128), y = (int32_t)below(128);
        int32_t last_x = (int32_t)below(128), last_y = (int32_t)below(128);
        int32_t wide = abs(last_x - x), high = -abs(last_y - y), error = wide + high;
        while (x != last_x || y != last_y) {
            int32_t twice = 2 * error;
            canvas[y][x]++;
            if (twice >= high) {
                error += high;
                x += x < last_x ? 1 : -1;
            }
            if (twice <= wide) {
                error += wide;
                y += y < last_y ? 1 : -1;
            }
        }
    }
    return canvas[64][64];
}

PROGRAM varints(void)
{
    static uint8_t packed[5 * 4000];
    uint8_t *end = packed;
    for (uint32_t i = 0; i < 4000; i++) {
        uint32_t value = below(1U << below(28));
        for (; value > 127; value >>= 7)
            *end++ = (uint8_t)(value | 128);
        *end++ = (uint8_t)value;
    }
    uint64_t total = 0;
    for (const uint8_t *at = packed; at < end;) {
        uint32_t shift = 0;
        for (; *at > 127; shift += 7)
            total += (uint64_t)(*at++ & 127) << shift;
        total += (uint64_t)*at++ << shift;
    }
    return total;
}

PROGRAM best_move(uint32_t depth, uint32_t position, uint64_t least, uint64_t most)
{
    if (depth == 0)
        return bytes[position % BYTES];
    for (uint32_t move = 1; move <= 5 && least < most; move++) {
        uint64_t score = 255 - best_move(depth - 1, position * 7 + move, 255 - most, 255 - least);
        least = score > least ? score : least;
    }
    return least;
}

PROGRAM game_trees(void)
{
    uint64_t total = 0;
    for (uint32_t game = 0; game < 20; game++)
        total += best_move(4, below(BYTES), 0, 255);
    return total;
}

PROGRAM scanning(void)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < 300; i++) {
        char line[] = "0000 name 00";
        uint32_t number = 0, other = 0;
        char name[8];
        for (uint32_t digit = 0; digit < 4; digit++)
            line[digit] = (char)('0' + below(10));
        total += (uint64_t)sscanf(line, "%u %7s %x", &number, name, &other) + number;
    }
    return total;
}

int main(int argc, char **argv)
{
    static const struct program programs[] = {ROW(shell_sort),
                                              ROW(fenwick_tree),
                                              ROW(adler),
                                              ROW(stream_cipher),
                                              ROW(horspool),
                                              ROW(common_subsequence),
                                              ROW(chained_table),
                                              ROW(weekdays),
                                              ROW(pendulum),
                                              ROW(rays),
                                              ROW(relaxation),
                                              ROW(dither),
                                              ROW(lines),
                                              ROW(varints),
                                              ROW(game_trees),
                                              ROW(scanning),
                                              {0}};
    return time_programs(programs, argc, argv);
}
