// Dense linear algebra, a Fourier transform, a stencil and gravity.
#include "common.h"

#include <math.h>

enum {
    ORDER = 27,
    POINTS = 256,
    BODIES = 37,
};

static double matrix[ORDER][ORDER], square[ORDER][ORDER];
static float grid[2][ORDER][ORDER + 10];
static double wave[POINTS][2];
static float position[3][BODIES], pull[BODIES];

KERNEL void multiply(void)
{
    for (int32_t row = 0; row < ORDER; row++)
        for (int32_t inner = 0; inner < ORDER; inner++)
            for (int32_t column = 0; column < ORDER; column++)
                square[row][column] += matrix[row][inner] * matrix[inner][column];
}

KERNEL void eliminate(void)
{
    for (int32_t step = 0; step < ORDER; step++) {
        int32_t pivot = step;
        for (int32_t row = step; row < ORDER; row++)
            pivot = fabs(matrix[row][step]) > fabs(matrix[pivot][step]) ? row : pivot;
        for (int32_t column = 0; column < ORDER; column++) {
            double kept = matrix[step][column];
            matrix[step][column] = matrix[pivot][column];
            matrix[pivot][column] = kept;
        }
        for (int32_t row = step + 1; row < ORDER; row++) {
            double factor = matrix[row][step] /= matrix[step][step];
            for (int32_t column = step + 1; column < ORDER; column++)
                matrix[row][column] -= factor * matrix[step][column];
        }
    }
}

KERNEL void transform(void)
{
    for (int32_t half = POINTS / 2; half; half /= 2) {
        for (int32_t offset = 0; offset < half; offset++) {
            double turn[] = {cos(M_PI * offset / half), -sin(M_PI * offset / half)};
            for (int32_t at = offset; at < POINTS; at += 2 * half) {
                double gap[] = {wave[at][0] - wave[at + half][0], wave[at][1] - wave[at + half][1]};
                wave[at][0] += wave[at + half][0];
                wave[at][1] += wave[at + half][1];
                wave[at + half][0] = gap[0] * turn[0] - gap[1] * turn[1];
                wave[at + half][1] = gap[0] * turn[1] + gap[1] * turn[0];
            }
        }
    }
}

KERNEL void diffuse(int32_t from)
{
    for (int32_t row = 1; row < ORDER - 1; row++)
        for (int32_t at = 1; at < ORDER + 9; at++)
            grid[!from][row][at] =
                0.6F * grid[from][row][at] + 0.1F * (grid[from][row - 1][at] + grid[from][row + 1][at] +
                                                     grid[from][row][at - 1] + grid[from][row][at + 1]);
}

KERNEL void attract(void)
{
    for (int32_t body = 0; body < BODIES; body++) {
        for (int32_t other = 0; other < BODIES; other++) {
            float distance = 0.01F;
            for (int32_t axis = 0; axis < 3; axis++)
                distance += (position[axis][body] - position[axis][other]) *
                            (position[axis][body] - position[axis][other]);
            pull[body] += 1 / sqrtf(distance);
        }
    }
}

int main(void)
{
    for (int32_t at = 0; at < ORDER * ORDER; at++) {
        matrix[at / ORDER][at % ORDER] = draw_real();
        grid[0][at / ORDER][at % ORDER] = (float)draw_real();
        wave[at % POINTS][at % 3 == 0] = draw_real();
        position[at % 3][at % BODIES] = (float)draw_real();
    }
    multiply();
    eliminate();
    transform();
    for (int32_t step = 0; step < 20; step++)
        diffuse(step % 2);
    attract();
    SHOW(square);
    SHOW(matrix);
    SHOW(wave);
    SHOW(grid);
    // -Ofast estimates these roots, and x86 hosts differ in the last bits.
    printf("%.3g %.3g\n", pull[0], pull[BODIES - 1]);
    return 0;
}
