// The rules of Linux's kernel/events/core.c, as a POWER program meets them.
#include "common.h"

#include <pthread.h>

#define EVENT(code, ...) ATTR(.type = PERF_TYPE_RAW, .config = code, .exclude_kernel = 1, __VA_ARGS__)
#define TIMES .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING

// The first two can be counted only on PMC1, and the others fit beside either.
enum {
    ON_PMC1 = 0x100fc,
    ALSO_ON_PMC1 = 0x100f8,
    ON_PMC2 = 0x200f6,
    ON_PMC4 = 0x400f6,
};

static uint64_t running_share(int32_t event)
{
    uint64_t words[3];
    EQUAL(read(event, words, sizeof words), sizeof words);
    return 100 * words[2] / words[1];
}

CASE(pinned_groups_after_one_that_failed_fail_too)
{
    open_own(EVENT(ON_PMC1, .pinned = 1, .disabled = 1));
    int32_t clashing = open_own(EVENT(ALSO_ON_PMC1, .pinned = 1, .disabled = 1));
    int32_t later = open_own(EVENT(ON_PMC4, .pinned = 1));
    int32_t flexible = open_own(EVENT(ON_PMC2, TIMES));
    prctl(PR_TASK_PERF_EVENTS_ENABLE);
    EQUAL(read(clashing, &(uint64_t){0}, sizeof(uint64_t)), 0);
    EQUAL(read(later, &(uint64_t){0}, sizeof(uint64_t)), 0);
    EQUAL(running_share(flexible), 100);
}

CASE(a_crowded_cpu_does_not_keep_out_a_tasks_event)
{
    open_for(EVENT(ON_PMC1), -1, 0, -1);
    open_for(EVENT(ALSO_ON_PMC1), -1, 0, -1);
    int32_t own = open_own(EVENT(ON_PMC4, TIMES));
    spin(10000);
    EQUAL(running_share(own), 100);
}

CASE(an_exclusive_group_gives_way_only_to_its_own_kind)
{
    open_own(EVENT(ON_PMC1, .pinned = 1));
    int32_t exclusive = open_own(EVENT(ON_PMC4, .exclusive = 1, TIMES));
    spin(10000);
    EQUAL(running_share(exclusive), 100);
}

CASE(a_waiting_group_gets_free_room_only_at_a_rotation)
{
    int32_t first = open_own(EVENT(ON_PMC1));
    int32_t waiting = open_own(EVENT(ALSO_ON_PMC1, TIMES));
    disable(first);
    spin(10000);
    EQUAL(running_share(waiting), 0);
    usleep(1);
    spin(10000);
    CHECK(running_share(waiting) > 0);
}

CASE(the_user_page_holds_the_counts_of_ended_children)
{
    int32_t event = open_for(ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS, .inherit = 1), 0, 0, -1);
    volatile struct perf_event_mmap_page *page = map_ring(event, 0);
    pid_t child = fork();
    if (!child)
        _exit(0);
    reap(child);
    disable(event);
    EQUAL(page->offset, count_of(event));
}

CASE(the_event_of_an_ended_task_leads_no_group)
{
    pid_t child = fork();
    if (!child)
        _exit(usleep(1000));
    int32_t leader = open_for(SOFTWARE(TASK_CLOCK), child, -1, -1);
    reap(child);
    REFUSED(try_open(SOFTWARE(TASK_CLOCK), 0, -1, leader), ENODEV);
}

// ---- Programs for pmusim's own events

static void *work(void *unused)
{
    spin(100000);
    return unused;
}

CASE(three_threads)
{
    pthread_t threads[3];
    for (size_t index = 0; index < 3; index++)
        EQUAL(pthread_create(&threads[index], NULL, work, NULL), 0);
    for (size_t index = 0; index < 3; index++)
        EQUAL(pthread_join(threads[index], NULL), 0);
}

__attribute__((noipa)) static void rare_branches(void)
{
    uint64_t value = 1;
    for (int32_t round = 0; round < 1500; round++)
        __asm__ volatile(".rept 512; divd %0, %0, %0; .endr" : "+r"(value));
}

CASE(two_phases)
{
    spin(1500000);
    rare_branches();
}
