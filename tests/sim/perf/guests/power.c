// POWER's counters, registers and event-based branches, as a program uses them.
#include "common.h"

#include <setjmp.h>

#define USER_ONLY .exclude_kernel = 1, .exclude_hv = 1
#define INSTRUCTIONS(...) ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS, USER_ONLY, __VA_ARGS__)
#define RAW(code, ...) ATTR(.type = PERF_TYPE_RAW, .config = code, __VA_ARGS__)
#define EBB(code, ...) RAW((code) | UINT64_C(1) << 63, .pinned = 1, .exclusive = 1, __VA_ARGS__)

#define READ_SPR(number)                                                                                     \
    ({                                                                                                       \
        uint64_t spr_value;                                                                                  \
        __asm__ volatile("mfspr %0, %1" : "=r"(spr_value) : "i"(number) : "memory");                         \
        spr_value;                                                                                           \
    })
#define WRITE_SPR(number, value)                                                                             \
    __asm__ volatile("mtspr %0, %1" : : "i"(number), "r"((uint64_t)(value)) : "memory")

enum {
    MMCR2 = 769,
    PMC1 = 771,
    PMC4 = 774,
    MMCR0 = 779,
    SIAR = 780,
    MMCR1 = 782,
    KERNELS_MMCR0 = 795,
    EBBHR = 804,
    BESCR = 806,

    PMXE = 0x04000000,
    PMAO = 0x80,
    CYCLES_ON_PMC1 = 0x1001e,
    INSTRUCTIONS_ON_PMC4 = 0x400fa,
};

#define FC UINT64_C(0x80000000)
#define OVERFLOW UINT64_C(0x80000000)
#define BRANCHES_ON UINT64_C(0x8000000100000000)

static pid_t rival;

static void stop_rival(void)
{
    kill(rival, SIGKILL);
}

// It dies with the program, and makes task switches meanwhile.
static void start_rival(void)
{
    rival = fork();
    if (rival) {
        atexit(stop_rival);
        return;
    }
    for (;;) {
        spin(100);
        sched_yield();
    }
}

__attribute__((noipa)) static uint64_t measure(int32_t event, void (*work)(uint64_t), uint64_t rounds)
{
    ioctl(event, PERF_EVENT_IOC_RESET, 0);
    enable(event);
    work(rounds);
    disable(event);
    return count_of(event);
}

// As the kernel's count_instructions.
CASE(instructions_are_counted_exactly_across_switches)
{
    start_rival();
    int32_t event = open_own(INSTRUCTIONS(.disabled = 1));
    uint64_t overhead = measure(event, spin, 1) - 2;
    for (uint64_t rounds = 10; rounds <= 1000000; rounds *= 10)
        EQUAL(measure(event, spin, rounds), overhead + 2 * rounds);
}

static uint64_t attempts;

// An attempt is seven instructions, and a success two more. The isync leaves room for a switch.
__attribute__((noipa)) static void add_atomically(uint64_t rounds)
{
    static uint64_t sum;
    uint64_t tries = 0;
    uint64_t value;
    __asm__ volatile("1: ldarx %1, 0, %3; addi %2, %2, 1; divd %1, %1, %0; isync\n"
                     "addi %1, %1, 1; stdcx. %1, 0, %3; bne 1b\n"
                     "addic. %0, %0, -1; bne 1b"
                     : "+r"(rounds), "=&b"(value), "+b"(tries)
                     : "r"(&sum)
                     : "cr0", "xer", "memory");
    attempts = tries;
}

// As count_stcx_fail.
CASE(failed_conditional_stores_are_counted_with_their_retries)
{
    enum {
        ROUNDS = 30000
    };
    start_rival();
    int32_t event = open_own(INSTRUCTIONS(.disabled = 1));
    uint64_t overhead = measure(event, add_atomically, 1);
    overhead -= 7 * attempts + 2;
    uint64_t count = measure(event, add_atomically, ROUNDS);
    CHECK(attempts > ROUNDS);
    EQUAL(count, overhead + 7 * attempts + 2 * ROUNDS);
}

CASE(children_add_to_an_inherited_count)
{
    int32_t all = open_own(INSTRUCTIONS(.inherit = 1, .disabled = 1));
    int32_t own = open_own(INSTRUCTIONS(.disabled = 1));
    int32_t cpu = open_for(INSTRUCTIONS(.disabled = 1), -1, 0, -1);
    prctl(PR_TASK_PERF_EVENTS_ENABLE);
    pid_t child = fork();
    spin(100000);
    if (!child)
        _exit(0);
    reap(child);
    sleep(2);
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    BETWEEN(count_of(own), 200000, 202000);
    BETWEEN(count_of(all), 400000, 404000);
    EQUAL(count_of(cpu), count_of(all));
}

CASE(events_take_turns_and_a_pinned_one_without_room_reads_nothing)
{
    uint64_t format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    int32_t events[2];
    for (size_t index = 0; index < 2; index++)
        events[index] = open_own(INSTRUCTIONS(.exclusive = 1, .read_format = format));
    spin(500000);
    uint64_t words[3];
    for (size_t index = 0; index < 2; index++) {
        EQUAL(read(events[index], words, sizeof words), sizeof words);
        BETWEEN(100 * words[2] / words[1], 45, 55);
        BETWEEN(words[0], 450000, 550000);
    }
    int32_t first = open_own(INSTRUCTIONS(.exclusive = 1, .pinned = 1));
    int32_t second = open_own(INSTRUCTIONS(.pinned = 1));
    EQUAL(read(second, words, sizeof words), 0);
    close(first);
    enable(second);
    CHECK(count_of(second) > 0);
}

CASE(the_driver_checks_a_group_under_a_software_leader)
{
    int32_t leader = open_own(SOFTWARE(TASK_CLOCK));
    open_for(RAW(CYCLES_ON_PMC1), 0, -1, leader);
    REFUSED(try_open(RAW(0x100f2), 0, -1, leader), EINVAL);
}

CASE(the_user_page_and_a_pmc_give_the_count)
{
    int32_t event = open_own(RAW(INSTRUCTIONS_ON_PMC4, USER_ONLY, .pinned = 1));
    volatile struct perf_event_mmap_page *page = map_ring(event, 0);
    spin(10000);
    usleep(1);
    spin(10000);
    BETWEEN(page->index, 4, 5); // the driver may choose PMC5, which counts the same
    uint64_t count = (uint64_t)page->offset + (page->index == 4 ? READ_SPR(PMC4) : READ_SPR(PMC4 + 1));
    BETWEEN(count_of(event) - count, 1, 100);
    BETWEEN(count, 40000, 41000);
    disable(event);
    EQUAL(page->index, 0);
    EQUAL(page->offset, count_of(event));
}

CASE(samples_come_once_a_period)
{
    CHECK(strcmp(file_text("/sys/bus/event_source/devices/cpu/format/pmc"), "config:16-19\n") == 0);
    int32_t event =
        open_own(INSTRUCTIONS(.sample_period = 10000, .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD));
    struct perf_event_mmap_page *ring = map_ring(event, 1);
    spin(101000);
    disable(event);
    uint64_t samples = 0;
    for (struct record record; take_record(ring, &record); samples++)
        CHECK(is_in_spin(record.words[0]) && record.words[1] == 10000);
    EQUAL(samples, 20);

    // A new period begins with an overflow in the kernel, which the driver may drop.
    enable(event);
    EQUAL(ioctl(event, PERF_EVENT_IOC_PERIOD, &(uint64_t){50000}), 0);
    spin(110000);
    disable(event);
    BETWEEN((ring->data_head - ring->data_tail) / (3 * sizeof(uint64_t)), 4, 5);
}

// As mmcra_bhrb_ind_call_test.
CASE(power10_filters_indirect_calls_in_hardware)
{
    enum {
        MMCRA_IN_SAMPLES = 44,
        FILTER_SHIFT = 30,
    };
    int32_t event = open_own(RAW(CYCLES_ON_PMC1, USER_ONLY, .sample_period = 1000,
                                 .sample_type = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_INTR,
                                 .branch_sample_type = PERF_SAMPLE_BRANCH_IND_CALL,
                                 .sample_regs_intr = UINT64_C(1) << MMCRA_IN_SAMPLES));
    struct perf_event_mmap_page *ring = map_ring(event, 1);
    void (*volatile callee)(uint64_t) = spin;
    for (int32_t calls = 0; calls < 100; calls++)
        callee(100);
    disable(event);
    struct record record;
    CHECK(take_record(ring, &record) && take_record(ring, &record));
    uint64_t branches = record.words[0];
    BETWEEN(branches, 1, 32);
    EQUAL(record.words[2], spin);
    EQUAL(record.words[2 + 3 * branches] >> FILTER_SHIFT & 3, 2);
}

CASE(samples_hold_the_extended_registers)
{
    enum {
        MMCR0_IN_SAMPLES = 45,
        SIAR_IN_SAMPLES = 58,
    };
    uint64_t registers = UINT64_C(1) << MMCR0_IN_SAMPLES | UINT64_C(1) << SIAR_IN_SAMPLES;
    REFUSED(try_open(SOFTWARE(CPU_CLOCK, .sample_type = PERF_SAMPLE_REGS_INTR, .sample_regs_intr = registers),
                     0, -1, -1),
            EOPNOTSUPP);
    int32_t event = open_own(RAW(CYCLES_ON_PMC1, USER_ONLY, .sample_period = 20000,
                                 .sample_type = PERF_SAMPLE_REGS_INTR, .sample_regs_intr = registers));
    struct perf_event_mmap_page *ring = map_ring(event, 1);
    spin(100000);
    disable(event);
    struct record record;
    CHECK(take_record(ring, &record) && take_record(ring, &record));
    EQUAL(record.words[0], PERF_SAMPLE_REGS_ABI_64);
    EQUAL(record.words[1] & 0x86000080, 0x82000080); // FC, FCECE and PMAO, without PMAE
    CHECK(is_in_spin(record.words[2]));
}

CASE(sets_an_unmodelled_control_bit)
{
    for (int32_t round = 0; round < 2; round++)
        __asm__ volatile("mtspr 800, %0" : : "r"(UINT64_C(1) << 33)); // BESCRS
}

CASE(branch_filter)
{
    int32_t event = try_open(ATTR(.sample_period = 1000, .sample_type = PERF_SAMPLE_BRANCH_STACK,
                                  .branch_sample_type = PERF_SAMPLE_BRANCH_ANY_RETURN),
                             0, -1, -1);
    puts(event < 0 ? strerror(errno) : "opened");
}

CASE(unmodelled_event)
{
    open_own(RAW(0x84918f));
    open_own(RAW(0x84918f));
}

// ---- Registers

static sigjmp_buf recovery;

static void recover(int signal)
{
    siglongjmp(recovery, signal);
}

#define IS_ILLEGAL(instruction)                                                                              \
    (signal(SIGILL, recover), sigsetjmp(recovery, 1) ? true : ({                                             \
         instruction;                                                                                        \
         false;                                                                                              \
     }))

static uint64_t newest_branch(void)
{
    uint64_t entry;
    __asm__ volatile("mfbhrbe %0, 0" : "=r"(entry));
    return entry;
}

CASE(mmcr0_decides_what_a_program_may_touch)
{
    enum {
        PVR = 287,
        POWER10 = 0x80
    };
    CHECK(!IS_ILLEGAL(READ_SPR(PMC1)));
    CHECK(IS_ILLEGAL(WRITE_SPR(PMC1, 0)));
    CHECK(IS_ILLEGAL(READ_SPR(KERNELS_MMCR0)));
    CHECK(IS_ILLEGAL(newest_branch()));
    CHECK(IS_ILLEGAL(__asm__ volatile("clrbhrb")));
    EQUAL(IS_ILLEGAL(READ_SPR(SIAR)), READ_SPR(PVR) >> 16 == POWER10);

    open_own(EBB(CYCLES_ON_PMC1 | UINT64_C(1) << 62, USER_ONLY));
    CHECK(!IS_ILLEGAL(READ_SPR(SIAR)));
    CHECK(IS_ILLEGAL(WRITE_SPR(SIAR, 0)));
    CHECK(IS_ILLEGAL(READ_SPR(MMCR1)));
    WRITE_SPR(MMCR2, UINT64_MAX);
    EQUAL(READ_SPR(MMCR2), 0x4020100804020000);
    WRITE_SPR(MMCR0, ~(uint64_t)PMAO);
    EQUAL(READ_SPR(MMCR0), FC | PMXE);
    WRITE_SPR(PMC1, 12345);
    EQUAL(READ_SPR(PMC1), 12345);
    WRITE_SPR(MMCR2, 0);
    WRITE_SPR(MMCR0, PMXE);

    uint64_t address;
    uint64_t entries[2];
    __asm__ volatile("clrbhrb; bl 1f; nop; 1: mfbhrbe %1, 0; mtspr 779, %3; mfbhrbe %2, 0; mflr %0"
                     : "=&r"(address), "=&r"(entries[0]), "=&r"(entries[1])
                     : "r"(0) // for MMCR0: the buffer reads as 0 until PMAE is clear
                     : "lr");
    EQUAL(entries[0], 0);
    EQUAL(entries[1] & ~UINT64_C(3), address - 4);
}

CASE(older_chips_only_let_a_program_read)
{
    CHECK(!IS_ILLEGAL(READ_SPR(PMC1)));
    CHECK(IS_ILLEGAL(WRITE_SPR(PMC1, 0)));
    CHECK(IS_ILLEGAL(READ_SPR(BESCR)));
    CHECK(IS_ILLEGAL(__asm__ volatile("rfebb 1")));
}

// ---- Event-based branches

volatile struct {
    uint64_t branches;
    uint64_t reload;    // for PMC4
    uint64_t overshoot; // the sum of what PMC4 had counted past its overflow
    uint64_t addresses; // the sum of EBBRR
} handled;

// It unfreezes the counters five instructions before the program goes on. It works below the ABI's red zone.
void handler(void);
__asm__(".text\n"
        "handler: std 3, -520(1); std 4, -528(1); std 5, -536(1)\n"
        "lis 3, handled@ha; addi 3, 3, handled@l\n"
        "ld 4, 0(3); addi 4, 4, 1; std 4, 0(3)\n"
        "mfspr 4, 774; clrldi 4, 4, 33; ld 5, 16(3); add 5, 5, 4; std 5, 16(3)\n"
        "mfspr 4, 805; ld 5, 24(3); add 5, 5, 4; std 5, 24(3)\n"
        "ld 4, 8(3); mtspr 774, 4\n"
        "ld 4, -528(1); ld 5, -536(1)\n"
        "lis 3, 0x0400; mtspr 779, 3\n"         // MMCR0 = PMXE
        "li 3, 1; mtspr 802, 3; mtspr 801, 3\n" // clear PMEO, set PME
        "ld 3, -520(1); rfebb 1\n");

enum {
    HANDLER_TAIL = 5 // instructions after the one that unfreezes
};

static int32_t start_branches(const struct perf_event_attr *attr, uint64_t period)
{
    int32_t event = open_own(attr);
    handled.reload = OVERFLOW - period;
    WRITE_SPR(MMCR0, FC | PMXE);
    WRITE_SPR(PMC4, handled.reload);
    WRITE_SPR(EBBHR, handler);
    WRITE_SPR(BESCR, BRANCHES_ON);
    return event;
}

// The counters run for the loop, the instruction before it, and the mtspr that freezes them.
static uint64_t count_loop(uint64_t rounds, uint64_t period)
{
    WRITE_SPR(PMC4, handled.reload = OVERFLOW - period);
    __asm__ volatile("mtspr 779, %1; mtctr %0; 1: nop; bdnz 1b; mtspr 779, %2"
                     :
                     : "r"(rounds), "r"((uint64_t)PMXE), "r"(FC)
                     : "ctr", "memory");
    return handled.branches * period + handled.overshoot + READ_SPR(PMC4) - handled.reload;
}

// As instruction_count_test.
CASE(a_program_counts_its_instructions_through_event_based_branches)
{
    enum {
        ROUNDS = 200000,
        PERIOD = 30000,
        MOST_WHILE_FROZEN = 200, // between an alert and its branch
    };
    start_rival();
    start_branches(EBB(INSTRUCTIONS_ON_PMC4, USER_ONLY), OVERFLOW);
    EQUAL(count_loop(ROUNDS, OVERFLOW), 2 * ROUNDS + 2);
    uint64_t counted = count_loop(ROUNDS, PERIOD);
    EQUAL(handled.branches, 2 * ROUNDS / PERIOD);
    BETWEEN(2 * ROUNDS + 2 + HANDLER_TAIL * handled.branches - counted, 0,
            MOST_WHILE_FROZEN * handled.branches);
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", counted, handled.addresses, clock_ns(CLOCK_MONOTONIC));
}

// As lost_exception_test: overflows fall all round task switches, and one lost alert would stop them for
// good.
CASE(no_branch_is_lost_at_a_switch)
{
    start_rival();
    start_branches(EBB(INSTRUCTIONS_ON_PMC4, USER_ONLY), 40);
    WRITE_SPR(MMCR0, PMXE);
    for (uint64_t period = 40; period < 140; period++) {
        handled.reload = OVERFLOW - period;
        uint64_t before = handled.branches;
        for (int32_t yields = 0; yields < 30; yields++)
            sched_yield();
        CHECK(handled.branches > before);
    }
    printf("%" PRIu64 " %" PRIu64 "\n", handled.branches, handled.addresses);
}

// The counter overflows in the kernel, where no branch can be taken, and the task then sleeps.
CASE(alert_before_a_switch)
{
    static const struct timespec nap = {0, 1000};
    start_branches(EBB(INSTRUCTIONS_ON_PMC4, .exclude_user = 1), 10);
    handled.reload = 0;
    WRITE_SPR(MMCR0, PMXE);
    syscall(SYS_nanosleep, &nap, NULL);
    spin(1000);
    printf("%" PRIu64 " taken, MMCR0 %#" PRIx64 "\n", handled.branches, READ_SPR(MMCR0));
}

CASE(a_speculative_count_never_steps_back)
{
    enum {
        LINE = 128,
        READS = 200,
    };
    static volatile char lines[READS * LINE];
    int32_t event = open_own(ATTR(.config = PERF_COUNT_HW_CACHE_MISSES, USER_ONLY));
    uint64_t last = 0;
    for (size_t index = 0; index < READS; index++) {
        (void)lines[index * LINE];
        uint64_t count = count_of(event);
        BETWEEN(count - last, 0, 256);
        last = count;
    }
    BETWEEN(last, READS, 2 * READS + 256);
}
