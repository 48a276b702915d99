// An interpreter, variable arguments, long jumps, signals in the middle of vector work, and threads.
#include "common.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    AREA = 1 << 16,
    THREADS = 3,
};

KERNEL uint64_t interpret(const uint8_t *code, size_t size)
{
    static const void *const operations[] = {&&add, &&multiply, &&swap, &&shift, &&skip};
    uint64_t top = 1;
    uint64_t under = 2;
    for (size_t at = 0; at < size; at++) {
        goto *operations[code[at] % 5];
    add:
        top += under + code[at];
        continue;
    multiply:
        top *= under | 1;
        continue;
    swap:
        under ^= top;
        top ^= under;
        continue;
    shift:
        top = top >> code[at] % 13 | under << 50;
        continue;
    skip:
        at += top % 3;
    }
    return top;
}

struct pair {
    float left;
    double right;
};

KERNEL double weigh(int32_t count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    double sum = 0;
    while (count--) {
        struct pair pair = va_arg(arguments, struct pair);
        sum += pair.left * pair.right + va_arg(arguments, int32_t) * va_arg(arguments, double);
    }
    va_end(arguments);
    return sum;
}

static jmp_buf way_out;

KERNEL void descend(int32_t depth)
{
    volatile char frame[depth + 1];
    frame[depth] = (char)depth;
    if (depth == 40)
        longjmp(way_out, frame[depth]);
    descend(depth + 1);
    frame[0] = 0;
}

static double *area;
static double spoilt[64];

// Uses the vector registers, which the interrupted loop must get back.
static void open_area(int32_t signal)
{
    for (size_t at = 0; at < 64; at++)
        spoilt[at] = spoilt[at] * 1.5 + signal;
    mprotect(area + AREA / sizeof(double), AREA, PROT_READ | PROT_WRITE);
}

KERNEL void write_through_fault(double scale)
{
    double *near_end = area + AREA / sizeof(double) - 101;
    for (int32_t at = 0; at < 300; at++)
        near_end[at] = scale * at + 0.25;
    show("written", near_end, 300 * sizeof(double));
}

static _Thread_local uint64_t own_total;
static _Atomic uint64_t shared_total;
static _Atomic uint8_t shared_bits;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t locked_total;

static void *count(void *step)
{
    for (uint32_t round = 0; round < 1000; round++) {
        own_total += *(uint64_t *)step;
        shared_total += own_total;
        shared_bits ^= (uint8_t)own_total;
        pthread_mutex_lock(&lock);
        locked_total += round;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

int main(void)
{
    static uint8_t code[8000];
    fill(code, sizeof(code));
    printf("%" PRIx64 "\n", interpret(code, sizeof(code)));
    printf("%a\n", weigh(2, (struct pair){1.5F, draw_real()}, 3, 0.1, (struct pair){-2.25F, 1e10}, -7, 2.5));
    if (setjmp(way_out) == 0)
        descend(0);

    area = mmap(NULL, 2 * (size_t)AREA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(area + AREA / sizeof(double), AREA, PROT_NONE);
    signal(SIGSEGV, open_area);
    write_through_fault(draw_real());
    SHOW(spoilt);

    pthread_t threads[THREADS];
    uint64_t steps[THREADS] = {3, 5, 7};
    for (size_t index = 0; index < THREADS; index++)
        pthread_create(&threads[index], NULL, count, &steps[index]);
    for (size_t index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    printf("%" PRIu64 " %u %" PRIu64 "\n", shared_total, shared_bits, locked_total);

    int32_t status;
    fflush(stdout);
    if (fork() == 0)
        _exit(close(-1) < 0 ? errno : 0);
    wait(&status);
    printf("%d\n", WEXITSTATUS(status));
    return 0;
}
