// What the programs that test perf_event_open from inside share. Each runs the case that its argument names.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
#ifdef __powerpc64__
    PAGE = 65536
#else
    PAGE = 4096
#endif
};

static inline void check_range(int32_t line, const char *text, int64_t value, int64_t low, int64_t high)
{
    if (value >= low && value <= high)
        return;
    fprintf(stderr, "line %d: %s is %" PRId64 ", not %" PRId64 " to %" PRId64 " (errno %d)\n", line, text,
            value, low, high, errno);
    exit(1);
}

#define BETWEEN(value, low, high)                                                                            \
    check_range(__LINE__, #value, (int64_t)(value), (int64_t)(low), (int64_t)(high))
#define EQUAL(value, expected)                                                                               \
    check_range(__LINE__, #value " - " #expected, (int64_t)(value) - (int64_t)(expected), 0, 0)
#define CHECK(condition) BETWEEN(!!(condition), 1, 1)
#define REFUSED(call, error) BETWEEN((int64_t)(call) == -1 ? errno : 0, error, error)

#define CASE(name)                                                                                           \
    static void name(void);                                                                                  \
    __attribute__((constructor)) static void choose_##name(int argc, char **argv)                            \
    {                                                                                                        \
        if (argc == 2 && strcmp(argv[1], #name) == 0)                                                        \
            chosen = name;                                                                                   \
    }                                                                                                        \
    static void name(void)

static void (*chosen)(void);

int main(void)
{
    CHECK(chosen);
    chosen();
    return 0;
}

#define ATTR(...) (&(struct perf_event_attr){.size = sizeof(struct perf_event_attr), __VA_ARGS__})
#define SOFTWARE(event, ...) ATTR(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##event, __VA_ARGS__)

static inline int32_t try_open(const void *attr, int32_t pid, int32_t cpu, int32_t group)
{
    return (int32_t)syscall(SYS_perf_event_open, attr, pid, cpu, group, 0);
}

static inline int32_t open_for(const struct perf_event_attr *attr, int32_t pid, int32_t cpu, int32_t group)
{
    int32_t event = try_open(attr, pid, cpu, group);
    BETWEEN(event, 0, INT32_MAX);
    return event;
}

static inline int32_t open_own(const struct perf_event_attr *attr)
{
    return open_for(attr, 0, -1, -1);
}

static inline uint64_t count_of(int32_t event)
{
    uint64_t count = 0;
    EQUAL(read(event, &count, sizeof count), sizeof count);
    return count;
}

static inline void enable(int32_t event)
{
    EQUAL(ioctl(event, PERF_EVENT_IOC_ENABLE, 0), 0);
}

static inline void disable(int32_t event)
{
    EQUAL(ioctl(event, PERF_EVENT_IOC_DISABLE, 0), 0);
}

// Executes two instructions for each round, and a few more, all within its first SPIN_BYTES.
enum {
    SPIN_BYTES = 32
};

__attribute__((noipa, unused)) static void spin(uint64_t rounds)
{
#ifdef __powerpc64__
    __asm__ volatile("1: addic. %0, %0, -1; bne 1b" : "+r"(rounds) : : "cr0", "xer");
#else
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#endif
}

static inline bool is_in_spin(uint64_t address)
{
#if _CALL_ELF == 1
    return address - *(const uint64_t *)(void *)spin <
           SPIN_BYTES; // a function's address is that of its descriptor
#else
    return address - (uint64_t)spin < SPIN_BYTES;
#endif
}

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline void reap(pid_t child)
{
    int32_t status = -1;
    EQUAL(waitpid(child, &status, 0), child);
    EQUAL(status, 0);
}

static inline struct perf_event_mmap_page *map_ring(int32_t event, size_t pages)
{
    void *ring = mmap(NULL, (1 + pages) * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    CHECK(ring != MAP_FAILED);
    return ring;
}

struct record {
    struct perf_event_header header;
    uint64_t words[255];
};

static inline uint32_t first_half(const uint64_t *word)
{
    uint32_t half;
    memcpy(&half, word, sizeof half);
    return half;
}

static inline bool take_record(volatile struct perf_event_mmap_page *ring, struct record *record)
{
    if (ring->data_tail == ring->data_head)
        return false;
    const volatile uint8_t *data = (const volatile uint8_t *)ring + ring->data_offset;
    for (size_t index = 0; index < sizeof record->header || index < record->header.size; index++)
        ((uint8_t *)record)[index] = data[(ring->data_tail + index) & (ring->data_size - 1)];
    ring->data_tail += record->header.size;
    return true;
}

static inline const char *file_text(const char *path)
{
    static char text[PAGE];
    int32_t file = open(path, O_RDONLY);
    ssize_t size = read(file, text, sizeof text - 1);
    BETWEEN(size, 1, PAGE);
    text[size] = '\0';
    close(file);
    return text;
}
