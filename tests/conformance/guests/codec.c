// Work on bytes and halfwords, as in image, sound and text codecs.
#include "common.h"

enum {
    SIDE = 48,
    PIXELS = SIDE * SIDE,
};

static uint8_t colour[PIXELS][3], grey[PIXELS], sharp[PIXELS], packed[2 * PIXELS];
static char text[PIXELS / 3 * 4];
static int16_t sound[PIXELS], filtered[PIXELS], taps[16];
static uint32_t histogram[256];

static int32_t clamp(int32_t value, int32_t lowest, int32_t highest)
{
    return value < lowest ? lowest : value > highest ? highest : value;
}

KERNEL void process_image(void)
{
    for (size_t at = 0; at < PIXELS; at++)
        grey[at] = (77 * colour[at][0] + 150 * colour[at][1] + 29 * colour[at][2] + 128) >> 8;
    for (size_t at = SIDE; at < PIXELS - SIDE; at++)
        sharp[at] =
            clamp(5 * grey[at] - grey[at - 1] - grey[at + 1] - grey[at - SIDE] - grey[at + SIDE], 0, 255);
    for (size_t at = 0; at < PIXELS; at++) {
        colour[at][2] = (colour[at][0] + sharp[at] + 1) / 2;
        colour[at][0] = grey[at] > sharp[at] ? grey[at] - sharp[at] : 0;
    }
    for (size_t at = 0; at < PIXELS; at++)
        histogram[sharp[at]]++;
}

KERNEL uint32_t best_match(void)
{
    uint32_t best = UINT32_MAX;
    for (uint32_t shift = 0; shift < 32; shift++) {
        uint32_t distance = 0;
        for (size_t row = 0; row < 16; row++)
            for (size_t at = 0; at < 16; at++)
                distance += abs(grey[row * SIDE + at] - sharp[(row + 4) * SIDE + at + shift]);
        best = (distance << 8 | shift) < best ? distance << 8 | shift : best;
    }
    return best;
}

KERNEL void filter_sound(void)
{
    for (size_t at = 0; at < PIXELS - 16; at++) {
        int32_t sum = 0;
        for (size_t tap = 0; tap < 16; tap++)
            sum += sound[at + tap] * (int16_t)(taps[tap] >> 4);
        filtered[at] = (int16_t)clamp(sum >> 12, INT16_MIN, INT16_MAX);
    }
    for (size_t at = 0; at < PIXELS; at++)
        sound[at] = (int16_t)__builtin_bswap16((int16_t)((float)filtered[at] * 0.7F));
}

KERNEL void encode_text(void)
{
    for (size_t at = 0; at < PIXELS / 3; at++) {
        uint32_t group = grey[3 * at] << 16 | grey[3 * at + 1] << 8 | grey[3 * at + 2];
        for (size_t digit = 0; digit < 4; digit++) {
            uint32_t value = group >> (18 - 6 * digit) & 63;
            text[4 * at + digit] = (char)(value + (value < 26 ? 'A' : value < 52 ? 'a' - 26 : '0' - 52));
        }
    }
}

KERNEL size_t compress(void)
{
    size_t size = 0;
    for (size_t at = 16; at < PIXELS - 16;) {
        size_t longest = 0;
        size_t from = 0;
        for (size_t back = 1; back < 16; back++) {
            size_t length = 0;
            while (length < 15 && sharp[at + length] == sharp[at + length - back])
                length++;
            from = length > longest ? back : from;
            longest = length > longest ? length : longest;
        }
        packed[size++] = longest << 4 | from;
        packed[size++] = sharp[at + longest];
        at += longest + 1;
    }
    return size;
}

int main(void)
{
    fill(colour, sizeof(colour));
    fill(sound, sizeof(sound));
    fill(taps, sizeof(taps));
    process_image();
    filter_sound();
    encode_text();
    printf("%x %zu\n", best_match(), compress());
    SHOW(colour);
    SHOW(histogram);
    SHOW(sound);
    SHOW(text);
    SHOW(packed);
    return 0;
}
