// Times loops, and counts where timer signals find them, as zen5-loops.jsonl was measured.
// Usage: landing SIGNALS NANOSECONDS, where the gap between signals is from one to 1.5 times the latter.
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>
#include <x86intrin.h>

enum {
    LONGEST_LOOP = 64,
    CHAIN_LENGTH = 50,
    TIMED_ITERATIONS = 10000,
};

// accuracy.sh writes these.
extern const struct loop {
    void (*run)(uint64_t iterations, const void *self, const uint64_t *page);
    uint64_t number, length;
    const uint64_t *addresses;
} loops[];

static _Alignas(4096) uint64_t page[512];
static const void *self = &self;
static const struct loop *loop;
static uint64_t landings[LONGEST_LOOP];
static int64_t signals_left, gap;
static timer_t timer;

static void arm_timer(void)
{
    struct itimerspec once = {.it_value.tv_nsec = gap + random() % (gap / 2)};
    timer_settime(timer, 0, &once, NULL);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    for (uint64_t index = 0; index < loop->length; index++) {
        if (loop->addresses[index] == (uint64_t)registers[REG_RIP]) {
            landings[index]++;
            signals_left--;
        }
    }
    if (signals_left > 0)
        arm_timer();
    else
        registers[REG_R15] = 2; // the loop's count
}

static double ticks_per_cycle(void)
{
    uint64_t sum = 1;
    uint64_t start = __rdtsc();
    for (uint32_t pass = 0; pass < TIMED_ITERATIONS; pass++)
        __asm__ volatile(".rept %c1\nadd %0, %0\n.endr" : "+r"(sum) : "i"(CHAIN_LENGTH));
    return (double)(__rdtsc() - start) / (TIMED_ITERATIONS * CHAIN_LENGTH);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    gap = atol(argv[2]);
    for (size_t index = 0; index < sizeof page / sizeof *page; index++)
        page[index] = 12345;
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, NULL);
    timer_create(CLOCK_MONOTONIC, NULL, &timer);
    double cycle = ticks_per_cycle();
    for (loop = loops; loop->run; loop++) {
        loop->run(100, self, page);
        uint64_t start = __rdtsc();
        loop->run(TIMED_ITERATIONS, self, page);
        double cycles = (double)(__rdtsc() - start) / cycle / TIMED_ITERATIONS;
        signals_left = atol(argv[1]);
        arm_timer();
        loop->run(UINT64_MAX, self, page);
        printf("{\"number\": %lu, \"cycles\": %.3f, \"landing\": [", loop->number, cycles);
        for (uint64_t index = 0; index < loop->length; index++) {
            printf("%s%lu", index ? ", " : "", landings[index]);
            landings[index] = 0;
        }
        puts("]}");
    }
    return 0;
}
