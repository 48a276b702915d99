// Programs for a machine with four cores.
#include "tests/sim/perf/guests/common.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/time.h>

enum {
    CORES = 4,
    ROUNDS = 1500,
    SPINS = 100000,
};

static void pin(uint32_t cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    EQUAL(sched_setaffinity(0, sizeof set, &set), 0);
}

static void on_four_threads(void *(*work)(void *))
{
    pthread_t threads[CORES];
    for (uintptr_t index = 0; index < CORES; index++)
        EQUAL(pthread_create(&threads[index], NULL, work, (void *)index), 0);
    for (uintptr_t index = 0; index < CORES; index++)
        EQUAL(pthread_join(threads[index], NULL), 0);
}

static void *spin_alike(void *index)
{
    spin(3 * SPINS);
    return index;
}

CASE(equal_work)
{
    uint64_t start = clock_ns(CLOCK_MONOTONIC);
    on_four_threads(spin_alike);
    printf("%" PRIu64 "\n", clock_ns(CLOCK_MONOTONIC) - start);
}

static void *spin_by_number(void *index)
{
    pin((uintptr_t)index);
    spin(((uintptr_t)index + 1) * SPINS);
    return NULL;
}

CASE(unequal_work)
{
    on_four_threads(spin_by_number);
}

static atomic_ulong added, swapped;
static uint64_t locked;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *contend(void *index)
{
    for (uint32_t round = 0; round < ROUNDS / 10; round++) {
        added++;
        for (unsigned long seen = swapped; !atomic_compare_exchange_weak(&swapped, &seen, seen + 1);)
            ;
        pthread_mutex_lock(&mutex);
        locked++;
        pthread_mutex_unlock(&mutex);
    }
    return index;
}

CASE(atomics)
{
    on_four_threads(contend);
    EQUAL(added, CORES * (ROUNDS / 10));
    EQUAL(swapped, CORES * (ROUNDS / 10));
    EQUAL(locked, CORES * (ROUNDS / 10));
}

static volatile _Alignas(256) uint64_t counters[CORES * 32];
static uint32_t spacing;

static void *count_up(void *index)
{
    volatile uint64_t *counter = &counters[(uintptr_t)index * spacing];
    for (uint32_t round = 0; round < 4 * ROUNDS; round++) {
        ++*counter;
        spin(8);
    }
    EQUAL(*counter, 4 * ROUNDS);
    return NULL;
}

static void do_nothing(void) {}

static void *call_through_the_line(void *index)
{
#ifdef __x86_64__
    for (uint32_t round = 0; round < 4 * ROUNDS; round++)
        __asm__ volatile("sub $128, %%rsp; call *(%0); add $128, %%rsp" : : "r"(counters) : "memory");
#endif
    return index;
}

// The call loads from the line, and stores only to its own stack.
CASE(shared_reading)
{
    counters[0] = (uintptr_t)do_nothing;
    on_four_threads(call_through_the_line);
}

CASE(false_sharing)
{
    spacing = 1;
    on_four_threads(count_up);
}

CASE(no_sharing)
{
    spacing = 32;
    on_four_threads(count_up);
}

static volatile _Alignas(256) uint64_t word;

static void *store_the_same(void *unused)
{
    for (;;)
        word = 0;
    return unused;
}

// The value never changes, so only a true reservation can tell.
CASE(a_store_breaks_a_reservation)
{
#ifdef __powerpc64__
    for (uint32_t disturbed = 0; disturbed <= 1; disturbed++) {
        pthread_t thread;
        uint64_t value, condition;
        EQUAL(pthread_create(&thread, NULL, disturbed ? store_the_same : spin_alike, NULL), 0);
        __asm__ volatile("ldarx %0, 0, %2; mtctr %3; 1: bdnz 1b; stdcx. %0, 0, %2; mfcr %1"
                         : "=&r"(value), "=r"(condition)
                         : "r"(&word), "r"((uint64_t)SPINS / 2)
                         : "cr0", "ctr", "memory");
        EQUAL(condition >> 29 & 1, !disturbed);
    }
#endif
}

static atomic_ulong latest_ns;

static void *watch_the_clock(void *index)
{
    for (uint32_t round = 0; round < 100; round++) {
        spin(100 + 70 * (uintptr_t)index);
        uint64_t before = latest_ns;
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        CHECK(now >= before);
        latest_ns = now;
    }
    return NULL;
}

CASE(time_never_runs_backwards)
{
    on_four_threads(watch_the_clock);
}

CASE(affinity_moves_a_task)
{
    cpu_set_t set;
    EQUAL(sysconf(_SC_NPROCESSORS_ONLN), CORES);
    int32_t migrations = open_own(SOFTWARE(CPU_MIGRATIONS));
    for (uint32_t cpu = CORES; cpu-- > 0;) {
        uint32_t told = CORES;
        pin(cpu);
        EQUAL(sched_getcpu(), cpu);
        EQUAL(syscall(SYS_getcpu, &told, NULL, NULL), 0);
        EQUAL(told, cpu);
    }
    EQUAL(count_of(migrations), CORES);
    pin(2);
    pid_t child = fork();
    if (!child)
        _exit(sched_getcpu() != 2 || sched_getaffinity(0, sizeof set, &set) || CPU_COUNT(&set) != 1);
    reap(child);
    CHECK(strstr(file_text("/proc/self/status"), "Cpus_allowed_list:\t2\n"));
    CPU_ZERO(&set);
    CPU_SET(CORES, &set);
    REFUSED(sched_setaffinity(0, sizeof set, &set), EINVAL);
}

static volatile sig_atomic_t handled_on = -1;

static void note_cpu(int32_t signal)
{
    handled_on = sched_getcpu();
}

// Neither the signal nor the exit can wait for a time slice.
CASE(a_running_task_is_signalled_and_killed)
{
    pthread_t thread;
    signal(SIGUSR1, note_cpu);
    EQUAL(pthread_create(&thread, NULL, store_the_same, NULL), 0);
    spin(SPINS / 10);
    pthread_kill(thread, SIGUSR1);
    spin(2 * SPINS);
    EQUAL(handled_on, 1);
    pid_t child = fork();
    if (!child)
        store_the_same(NULL);
    spin(SPINS / 10);
    kill(child, SIGKILL);
    int32_t status = 0;
    EQUAL(waitpid(child, &status, 0), child);
    EQUAL(status, SIGKILL);
    usleep(10);
}

#ifdef __powerpc64__
#define INSTRUCTIONS(...)                                                                                    \
    ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = 1, .exclude_hv = 1, __VA_ARGS__)

CASE(events_keep_to_their_cpus)
{
    int32_t of_cpu[CORES], of_task_on_cpu[CORES];
    int32_t of_task = open_own(INSTRUCTIONS());
    for (int32_t cpu = 0; cpu < CORES; cpu++)
        of_task_on_cpu[cpu] = open_for(INSTRUCTIONS(), 0, cpu, -1);
    REFUSED(try_open(INSTRUCTIONS(), -1, CORES, -1), EINVAL);
    for (int32_t cpu = 0; cpu < CORES; cpu++) {
        pin(cpu);
        spin((cpu + 1) * SPINS / 10);
    }
    BETWEEN(count_of(of_task), 2 * SPINS, 2 * SPINS + 2000);
    for (int32_t cpu = 0; cpu < CORES; cpu++) {
        BETWEEN(count_of(of_task_on_cpu[cpu]) - 2 * (cpu + 1) * SPINS / 10, 0, 1000);
        close(of_task_on_cpu[cpu]);
        of_cpu[cpu] = open_for(INSTRUCTIONS(), -1, cpu, -1);
    }
    int32_t of_family = open_own(INSTRUCTIONS(.inherit = 1));
    on_four_threads(spin_by_number);
    for (int32_t cpu = 0; cpu < CORES; cpu++)
        BETWEEN(count_of(of_cpu[cpu]) - 2 * (cpu + 1) * SPINS, 0, 15000);
    BETWEEN(count_of(of_family), 20 * SPINS, 20 * SPINS + 15000);
}

CASE(a_busy_cpu_is_read_from_another)
{
    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, store_the_same, NULL), 0);
    int32_t event = open_for(INSTRUCTIONS(), -1, 1, -1);
    spin(SPINS / 2);
    uint64_t first = count_of(event);
    spin(SPINS / 2);
    disable(event);
    uint64_t second = count_of(event);
    spin(SPINS / 2);
    CHECK(first > 0 && second > first);
    EQUAL(count_of(event), second);
}
#endif
