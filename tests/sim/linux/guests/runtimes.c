// What language runtimes and tools ask of Linux. Most cases print what they print on the host.
#include "cases.h"

#include <dlfcn.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <setjmp.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <time.h>

#ifdef __powerpc64__
#include <sys/platform/ppc.h>
#define VDSO_NAME "linux-vdso64.so.1"
#define VDSO_CLOCK "__kernel_clock_gettime", "LINUX_2.6.15"
#else
#define VDSO_NAME "linux-vdso.so.1"
#define VDSO_CLOCK "__vdso_clock_gettime", "LINUX_2.6"
#endif

static char *region;
static volatile sig_atomic_t signals;

static void count_signal(__attribute__((unused)) int number)
{
    signals++;
}

static int64_t read_clock(clockid_t clock, int32_t by_system_call)
{
    struct timespec time;
    if (by_system_call ? syscall(SYS_clock_gettime, clock, &time) : clock_gettime(clock, &time))
        return -1;
    return time.tv_nsec < 1000000000 ? time.tv_sec * 1000000000 + time.tv_nsec : 0;
}

static int32_t lies_between_system_calls(clockid_t clock)
{
    int64_t before = read_clock(clock, 1);
    int64_t now = read_clock(clock, 0);
    return now < 0 ? -1 : before <= now && now <= read_clock(clock, 1);
}

CASE(clocks)
{
    struct timeval date;
    struct timespec resolution;
    uint32_t cpu = 9999;
    void *(*open_library)(const char *, int) =
        dlsym(RTLD_DEFAULT, "dlopen"); // a static link would warn of it
    SHOW(dlvsym(open_library(VDSO_NAME, RTLD_NOW | RTLD_NOLOAD), VDSO_CLOCK) != NULL);
    if (*case_arguments)
        sleep(123456);
    for (clockid_t clock = CLOCK_REALTIME; clock <= CLOCK_BOOTTIME; clock++)
        SHOW(lies_between_system_calls(clock));
    SHOW(lies_between_system_calls(CLOCK_TAI));
    SHOW(lies_between_system_calls(99));
    int64_t before = read_clock(CLOCK_REALTIME, 1) / 1000;
    gettimeofday(&date, NULL);
    SHOW(date.tv_sec * 1000000 + date.tv_usec >= before);
    SHOW(date.tv_sec * 1000000 + date.tv_usec <= read_clock(CLOCK_REALTIME, 1) / 1000);
    SHOW(labs(time(NULL) - date.tv_sec) <= 1);
    SHOW(clock_getres(CLOCK_MONOTONIC, &resolution) + resolution.tv_sec);
    SHOW(getcpu(&cpu, NULL) == 0 && cpu < sysconf(_SC_NPROCESSORS_CONF));
}

CASE(read_clocks)
{
    for (int32_t i = 0; i < 3000; i++)
        read_clock(CLOCK_MONOTONIC, 0);
}

static void print_bytes(void)
{
    printf("%d %d\n", region[0], region[PAGE]);
    printf("%d\n", region[2 * PAGE]);
}

CASE(advice)
{
    region = map_zeroes(3 * PAGE, MAP_PRIVATE);
    region[0] = region[PAGE] = region[2 * PAGE] = 7;
    SHOW(getauxval(AT_PAGESZ) == PAGE && (uintptr_t)region % PAGE == 0);
    SHOW(munmap(region + PAGE / 2, PAGE));
    SHOW(madvise(region + PAGE, PAGE, MADV_WIPEONFORK) + madvise(region + 2 * PAGE, PAGE, MADV_DONTFORK));
    SHOW(status_of(spawn(print_bytes)));
    SHOW(madvise(region, 3 * PAGE, MADV_KEEPONFORK) + madvise(region, 3 * PAGE, MADV_DOFORK));
    SHOW(status_of(spawn(print_bytes)));
    SHOW(madvise(region, PAGE, MADV_FREE));
    SHOW(madvise(region, PAGE, MADV_REMOVE));
    SHOW(madvise(region, PAGE, 6));
    region = map_zeroes(3 * PAGE, MAP_SHARED);
    region[0] = region[PAGE] = 7;
    SHOW(madvise(region, PAGE, MADV_WIPEONFORK));
    SHOW(madvise(region, PAGE, MADV_REMOVE));
    print_bytes();

    int32_t file = open("data", O_RDWR | O_CREAT, 0600);
    SHOW(write(file, "a", 1));
    region = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, file, 0);
    SHOW(region[PAGE - 1]);
    SHOW(pwrite(file, "b", 1, PAGE - 1));
    SHOW(region[PAGE - 1]);
}

enum {
    STRIDE = 4096,
    COPIED_BYTES = 5 << 20
};

static void fill(size_t first, size_t end, size_t step, char value)
{
    for (size_t i = first; i < end; i += step)
        region[i] = value;
}

static void print_sum(void)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < COPIED_BYTES; i += STRIDE)
        sum = 31 * sum + (uint8_t)region[i];
    printf("%lx\n", sum);
}

static void change_and_fork_again(void)
{
    fill(1 << 20, 3 << 20, STRIDE, 5);
    status_of(spawn(print_sum));
    fill(0, COPIED_BYTES, (size_t)7 * STRIDE, 6);
    print_sum();
}

CASE(forks)
{
    int32_t ends[2];
    region = map_zeroes(COPIED_BYTES, MAP_PRIVATE);
    fill(0, 4 << 20, STRIDE, 1);
    status_of(spawn(change_and_fork_again));
    fill(0, COPIED_BYTES, (size_t)3 * STRIDE, 2);
    status_of(spawn(print_sum));
    if (pipe(ends) == 0 && fork() == 0) {
        SHOW(read(ends[0], ends, 1));
        print_sum();
        _exit(0);
    }
    fill(2 << 20, COPIED_BYTES, STRIDE, 3);
    madvise(region + (1 << 19), 1 << 19, MADV_DONTNEED);
    status_of(spawn(change_and_fork_again));
    print_sum();
    munmap(region, COPIED_BYTES);
    if (write(ends[1], "x", 1) == 1)
        wait(NULL);
}

CASE(idle_children)
{
    const size_t size = 64 << 20;
    region = map_zeroes(size, MAP_PRIVATE);
    fill(0, size, STRIDE, 1);
    for (int32_t i = 0; i < 8; i++)
        if (fork() == 0)
            pause();
}

static int64_t field_of(const char *path, int32_t number)
{
    char text[1024] = {0};
    int32_t file = open(path, O_RDONLY);
    if (read(file, text, sizeof text - 1) < 0)
        return -1;
    close(file);
    char *word = strtok(text, " \n");
    while (word && --number)
        word = strtok(NULL, " \n");
    return word ? strtoll(word, NULL, 10) : -2;
}

static uint64_t file_system_of(const char *path)
{
    struct statfs status;
    return statfs(path, &status) < 0 ? (uint64_t)-1 : (uint64_t)status.f_type;
}

static void *wait_for_ever(void *unused)
{
    pause();
    return unused;
}

CASE(proc_files)
{
    char text[64] = {0};
    pthread_t thread;
    struct rusage before;
    struct rusage after;
    struct statvfs disk;
    pthread_create(&thread, NULL, wait_for_ever, NULL);
    SHOW(pthread_setname_np(thread, "worker") + pthread_getname_np(thread, text, sizeof text));
    puts(text);
    SHOW(field_of("/proc/self/stat", 1) == getpid() && field_of("/proc/self/stat", 4) == getppid());
    SHOW(field_of("/proc/self/stat", 20));
    SHOW(field_of("/proc/self/stat", 52));
    SHOW(field_of("/proc/self/stat", 53));
    SHOW(field_of("/proc/thread-self/stat", 1) == gettid());
    SHOW(field_of("/proc/self/stat", 23) == field_of("/proc/self/statm", 1) * (int64_t)PAGE);
    SHOW(field_of("/proc/stat", 11));
    SHOW(field_of("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list", 1));
    SHOW(field_of("/sys/devices/system/cpu/cpu0/cache/index2/level", 1));
    SHOW(file_system_of("/proc/self"));
    SHOW(file_system_of("/sys"));
    SHOW(file_system_of("/dev/fd"));
    SHOW(statvfs(".", &disk) + fstatvfs(1, &disk));
    SHOW(readlink("/dev/stdout", text, sizeof text));

    int64_t resident = field_of("/proc/self/statm", 2);
    getrusage(RUSAGE_SELF, &before);
    region = map_zeroes(32 << 20, MAP_PRIVATE);
    madvise(region, 32 << 20, MADV_NOHUGEPAGE);
    fill(0, 20 << 20, STRIDE, 1);
    SHOW((field_of("/proc/self/statm", 2) - resident) * PAGE / (8 << 20));
    munmap(region, 32 << 20);
    getrusage(RUSAGE_SELF, &after);
    SHOW((after.ru_minflt - before.ru_minflt) * PAGE / (8 << 20));
    SHOW(after.ru_maxrss >= 19 << 10);
}

static void *touch_pages(void *unused)
{
    fill(0, 16 << 20, STRIDE / 8, 1);
    return unused;
}

CASE(watch_memory_grow)
{
    pthread_t thread;
    region = map_zeroes(16 << 20, MAP_PRIVATE);
    pthread_create(&thread, NULL, touch_pages, NULL);
    for (struct rusage usage; pthread_tryjoin_np(thread, NULL); sched_yield())
        SHOW(getrusage(RUSAGE_SELF, &usage) ? -1 : usage.ru_minflt);
}

static void *spin(void *unused)
{
    while (read_clock(CLOCK_THREAD_CPUTIME_ID, 0) < 12000000)
        for (volatile int32_t i = 0; i < 9999; i++)
            continue;
    return unused;
}

CASE(thread_timers)
{
    timer_t timer;
    pthread_t thread;
    signal(SIGALRM, count_signal);
    timer_create(CLOCK_THREAD_CPUTIME_ID, NULL, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 5000000}}, NULL);
    pthread_create(&thread, NULL, spin, NULL);
    pthread_join(thread, NULL);
    SHOW(signals);
    while (!signals)
        continue;
}

static void *execute(void *unused)
{
    execl("/proc/self/exe", "again", "exec_from_a_thread", "again", NULL);
    return unused;
}

CASE(exec_from_a_thread)
{
    pthread_t thread;
    if (*case_arguments) {
        SHOW(gettid() == getpid());
        return;
    }
    pthread_create(&thread, NULL, execute, NULL);
    pause();
}

static void leave_a_child(void)
{
    if (fork() == 0) {
        usleep(1000);
        _exit(3);
    }
}

CASE(orphans)
{
    SHOW(prctl(PR_SET_CHILD_SUBREAPER, 1));
    SHOW(status_of(spawn(leave_a_child)));
    SHOW(status_of(-1));
    pid_t parent = getpid();
    if (fork() != 0)
        exit(0);
    while (getppid() == parent)
        usleep(1000);
}

CASE(open_names)
{
    int32_t ends[2];
    int32_t epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    SHOW(pipe(ends) + epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event) + write(ends[1], "x", 1));
    int32_t copy = dup(ends[0]);
    SHOW(close(ends[0]) + epoll_wait(epoll, &event, 1, 0));
    SHOW(close(copy) + epoll_wait(epoll, &event, 1, 0));

    SHOW(mkdir("a", 0700) + mkdir("a/inner", 0700));
    int32_t top = open(".", O_RDONLY);
    int32_t folder = open("a", O_RDONLY);
    SHOW(chdir("a/inner") + renameat(top, "a", top, "b") + mkdirat(top, "a", 0700));
    SHOW(close(openat(folder, "f", O_CREAT | O_WRONLY, 0600)) + close(creat("g", 0600)));
    SHOW(faccessat(top, "b/f", F_OK, 0) + faccessat(top, "b/inner/g", F_OK, 0));
    SHOW(renameat2(top, "a", top, "b", RENAME_EXCHANGE) + faccessat(folder, "f", F_OK, 0));
    char *current = getcwd(NULL, 0);
    puts(current + strlen(current) - strlen("/a/inner"));
    free(current);
}

CASE(signal_files)
{
    sigset_t set;
    struct signalfd_siginfo info;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_BLOCK, &set, NULL);
    int32_t file = signalfd(-1, &set, 0);
    SHOW(poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, 0));
    SHOW(sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = 42}));
    SHOW(poll(&(struct pollfd){.fd = file, .events = POLLIN}, 1, 0));
    SHOW(read(file, &info, sizeof info));
    printf("%u %d %d %d\n", info.ssi_signo, info.ssi_code, info.ssi_int, info.ssi_pid == (uint32_t)getpid());
    if (fork() == 0)
        _exit(5);
    SHOW(read(file, &info, sizeof info));
    printf("%u %d %d\n", info.ssi_signo, info.ssi_code, info.ssi_status);
    SHOW(signalfd(1, &set, 0));
}

static int32_t events_of(int32_t file)
{
    struct pollfd entry = {.fd = file, .events = POLLIN | POLLOUT | POLLRDHUP};
    return poll(&entry, 1, 0) < 0 ? -1 : entry.revents;
}

CASE(socket_pairs)
{
    static const int32_t types[] = {SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET};
    static char bytes[1 << 20];
    int32_t ends[2];
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        struct msghdr header = {.msg_iov = &(struct iovec){bytes, 2}, .msg_iovlen = 1};
        int32_t type;
        SHOW(socketpair(AF_UNIX, types[i], 0, ends));
        SHOW(getsockopt(ends[0], SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) + type);
        SHOW(recv(ends[1], bytes, 9, MSG_DONTWAIT));
        SHOW(write(ends[0], "abc", 3) + send(ends[0], "", 0, 0) + send(ends[0], "defg", 4, 0));
        SHOW(recv(ends[1], bytes, 9, MSG_PEEK));
        SHOW(recvmsg(ends[1], &header, 0));
        SHOW(header.msg_flags);
        SHOW(read(ends[1], bytes, 9));
        SHOW(shutdown(ends[0], SHUT_WR) + events_of(ends[1]));
        SHOW(send(ends[0], "x", 1, MSG_NOSIGNAL));
        SHOW(close(ends[0]) + events_of(ends[1]));
        SHOW(send(ends[1], "x", 1, MSG_NOSIGNAL));
    }
    SHOW(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    int32_t file = open("data", O_RDWR | O_CREAT, 0600);
    off_t offset = 1;
    SHOW(write(file, "hello", 5));
    if (fork() == 0)
        _exit(write(ends[0], bytes, sizeof bytes - 4) < 0 || sendfile(ends[0], file, &offset, 9) != 4 ||
              offset != 5);
    SHOW(recv(ends[1], bytes, sizeof bytes, MSG_WAITALL));
    printf("%.4s\n", bytes + sizeof bytes - 4);
    SHOW(status_of(-1));
    SHOW(lseek(file, 2, SEEK_SET) + sendfile(ends[0], file, NULL, 2));
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW(recv(file, bytes, 1, 0));
}

static pthread_mutex_t mutex;
static int32_t guarded_count;

static void *count_under_mutex(void *unused)
{
    for (int32_t i = 0; i < 20; i++) {
        pthread_mutex_lock(&mutex);
        int32_t count = guarded_count;
        sched_yield();
        guarded_count = count + 1;
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static void *keep_mutex(void *unused)
{
    struct timespec past = {1, 0};
    SHOW(pthread_mutex_timedlock(&mutex, &past));
    return unused;
}

CASE(inheriting_mutexes)
{
    pthread_mutexattr_t kind;
    pthread_t threads[3];
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    SHOW(pthread_mutex_init(&mutex, &kind));
    for (size_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, count_under_mutex, NULL);
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    SHOW(guarded_count);
    for (size_t i = 0; i < 2; i++) {
        pthread_create(&threads[0], NULL, keep_mutex, NULL);
        pthread_join(threads[0], NULL);
        if (i == 0)
            SHOW(pthread_mutex_lock(&mutex));
    }
    int32_t words[2] = {0, 5};
    SHOW(syscall(SYS_futex, words, FUTEX_WAKE_OP, 1, 1, words + 1,
                 FUTEX_OP(FUTEX_OP_ADD, -2, FUTEX_OP_CMP_EQ, 5)));
    SHOW(words[1]);
}

static sigjmp_buf escape;

static void print_trap(__attribute__((unused)) int number, __attribute__((unused)) siginfo_t *info,
                       void *context)
{
    const mcontext_t *saved = &((ucontext_t *)context)->uc_mcontext;
#ifdef __powerpc64__
    printf("%lx %lx\n", saved->gp_regs[40], saved->gp_regs[42]);
#else
    printf("%lld %llx\n", saved->gregs[REG_TRAPNO], saved->gregs[REG_ERR]);
#endif
    siglongjmp(escape, 1);
}

CASE(traps)
{
    static volatile char *volatile nowhere = (char *)64;
    handle(SIGSEGV, print_trap, 0);
    handle(SIGILL, print_trap, 0);
    handle(SIGTRAP, print_trap, 0);
    region = map_zeroes(PAGE, MAP_PRIVATE);
    *region = 1;
    mprotect(region, PAGE, PROT_READ);
    if (!sigsetjmp(escape, 1))
        *nowhere = 1;
    if (!sigsetjmp(escape, 1))
        (void)*nowhere;
    if (!sigsetjmp(escape, 1))
        *(volatile char *)region = 1;
    if (!sigsetjmp(escape, 1))
        ((void (*)(void))region)();
    if (!sigsetjmp(escape, 1))
        __builtin_trap();
}

// Not as on the host: what the config says.
CASE(processors)
{
    cpu_set_t allowed;
    sched_getaffinity(0, sizeof allowed, &allowed);
    printf("%ld %d %ld\n", sysconf(_SC_NPROCESSORS_ONLN), CPU_COUNT(&allowed), sysconf(_SC_PAGESIZE));
#ifdef __powerpc64__
    printf("%lu %ld %ld %ld\n", __ppc_get_timebase_freq(), sysconf(_SC_LEVEL1_DCACHE_SIZE),
           sysconf(_SC_LEVEL1_DCACHE_LINESIZE), sysconf(_SC_LEVEL2_CACHE_ASSOC));
#endif
    for (char **path = case_arguments; *path; path++)
        print_file(*path);
}

CASE(system_time)
{
    struct rusage usage;
    for (int32_t i = 0; i < 300; i++)
        getppid();
    getrusage(RUSAGE_SELF, &usage);
    int64_t left_out =
        read_clock(CLOCK_PROCESS_CPUTIME_ID, 0) / 1000 - usage.ru_utime.tv_usec - usage.ru_stime.tv_usec;
    printf("%d %d\n", usage.ru_stime.tv_usec > 0, left_out >= 0 && left_out < usage.ru_stime.tv_usec);
}
