// Cases that only make sense inside the simulator: its made-up machine, and its limits.
#include "cases.h"

#include <dirent.h>
#include <dlfcn.h>
#include <elf.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>

static void require_simulator(void)
{
    struct utsname names;
    if (uname(&names) < 0 || strcmp(names.nodename, "pmusim") != 0)
        exit(3);
}

static void list(const char *path)
{
    DIR *folder = opendir(path);
    for (struct dirent *entry; (entry = readdir(folder));)
        printf("%s ", entry->d_name);
    putchar('\n');
    closedir(folder);
}

// Found at run time, because a static program cannot link getpwuid.
static int32_t knows_root(void)
{
    void *(*find_user)(uid_t) = dlsym(RTLD_DEFAULT, "getpwuid");
    return find_user(0) != NULL;
}

CASE(machine)
{
    SHOW(getpid());
    SHOW(getuid());
    SHOW(knows_root());
    SHOW(time(NULL));
    sleep(3600);
    SHOW(time(NULL));
    SHOW(sysconf(_SC_NPROCESSORS_CONF) + sysconf(_SC_NPROCESSORS_ONLN));
    list("/proc/self/fd");
    print_file("/sys/devices/system/cpu/possible");
    print_file("/proc/self/cmdline");
}

CASE(auxv)
{
    Elf64_auxv_t entry;
    int32_t file = open("/proc/self/auxv", O_RDONLY);
    while (read(file, &entry, sizeof entry) > 0)
        if (entry.a_type == AT_HWCAP2)
            printf("%#lx %#lx\n", entry.a_un.a_val, getauxval(AT_HWCAP2));
    printf("%s %s\n", (char *)getauxval(AT_PLATFORM),
           (char *)getauxval(AT_BASE_PLATFORM)); // NOLINT(performance-no-int-to-ptr)
}

CASE(surroundings)
{
    char path[PAGE] = {0};
    uint64_t random[2];
    struct stat status;
    SHOW(readlink("/proc/self/exe", path, sizeof path) + getrandom(random, 8, 0) +
         read(open("/dev/urandom", O_RDONLY), random + 1, 8));
    printf("%s %s %p %lx %lx\n", path, getcwd(NULL, 0), (void *)path, random[0], random[1]);
    SHOW(fstat(open("new", O_WRONLY | O_CREAT, 0600), &status));
    printf("%lu %lu %ld.%ld\n", status.st_dev, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    print_file("/proc/self/maps");
}

CASE(refusals)
{
    require_simulator();
    SHOW(socket(AF_INET, SOCK_STREAM, 0));
    SHOW(syscall(SYS_swapoff, "missing"));
    SHOW(syscall(SYS_swapoff, "missing"));
    SHOW(syscall(100000));
    SHOW(kill((pid_t)strtol(case_arguments[0], NULL, 10), SIGTERM));
    SHOW(write(9, "x", 1));
    SHOW(open("/dev/fd/9", O_WRONLY));
    SHOW(symlink("/proc/self/mem", "link"));
    SHOW(open("link", O_RDONLY));
}

// Gives every argument of each of these calls a bad address in turn.
CASE(wild_pointers)
{
    static const int32_t calls[] = {SYS_read,
                                    SYS_write,
                                    SYS_readv,
                                    SYS_writev,
                                    SYS_pread64,
                                    SYS_openat,
                                    SYS_newfstatat,
                                    SYS_statx,
                                    SYS_fstat,
                                    SYS_getdents64,
                                    SYS_getcwd,
                                    SYS_readlinkat,
                                    SYS_pipe2,
                                    SYS_ioctl,
                                    SYS_fcntl,
                                    SYS_execve,
                                    SYS_wait4,
                                    SYS_waitid,
                                    SYS_futex,
                                    SYS_rt_sigaction,
                                    SYS_rt_sigprocmask,
                                    SYS_rt_sigtimedwait,
                                    SYS_sigaltstack,
                                    SYS_clock_gettime,
                                    SYS_nanosleep,
                                    SYS_setitimer,
                                    SYS_timer_create,
                                    SYS_uname,
                                    SYS_sysinfo,
                                    SYS_getrandom,
                                    SYS_prlimit64,
                                    SYS_prctl,
                                    SYS_munmap,
                                    SYS_mprotect,
                                    SYS_mremap,
                                    SYS_madvise,
                                    SYS_mincore,
                                    SYS_brk,
                                    SYS_epoll_ctl,
                                    SYS_sched_setaffinity,
                                    SYS_lseek,
                                    SYS_dup3,
                                    SYS_set_robust_list,
                                    SYS_set_tid_address,
                                    SYS_getrusage,
                                    SYS_utimensat};
    static const uint64_t values[] = {1,         3, 0x1000, 0x7fffffff, 0xfffffffffffff000, UINT64_C(1) << 63,
                                      UINT64_MAX};
    const size_t value_count = sizeof values / sizeof *values;
    char *edge = map_zeroes(2 * PAGE, MAP_PRIVATE) + PAGE;
    require_simulator();
    munmap(edge, PAGE);
    edge[-1] = 'x';
    SHOW(write(1, edge, 1));
    SHOW(open(edge - 1, O_RDONLY));
    SHOW(fstat(1, (struct stat *)(edge - 8)));
    SHOW(syscall(SYS_execve, "/proc/self/exe", edge, NULL));
    int32_t output = dup2(1, 50);
    dup2(open("scratch", O_RDWR | O_CREAT, 0600), 1);
    for (size_t call = 0; call < sizeof calls / sizeof *calls; call++) {
        for (size_t i = 0; i < value_count * value_count * value_count; i++) {
            uint64_t first = values[i % value_count];
            uint64_t second = values[i / value_count % value_count];
            uint64_t rest = values[i / value_count / value_count];
            syscall(calls[call], first, second, rest, rest, rest, rest);
        }
    }
    dup2(output, 1);
}

static void wait_for_ever(void)
{
    pause();
}

static void *idle_thread(void *unused)
{
    pause();
    return unused;
}

CASE(endless_tasks)
{
    int32_t children = 0;
    int32_t threads = 0;
    require_simulator();
    while (spawn(wait_for_ever) > 0)
        children++;
    printf("%d children, then %s\n", children, strerrorname_np(errno));
    for (pthread_t thread; !(errno = pthread_create(&thread, NULL, idle_thread, NULL));)
        threads++;
    printf("%d threads, then %s\n", threads, strerrorname_np(errno));
}

CASE(endless_mappings)
{
    int32_t gibibytes = 0;
    require_simulator();
    while (map_zeroes((size_t)1 << 30, MAP_PRIVATE) != MAP_FAILED)
        gibibytes++;
    printf("%d GiB, then %s\n", gibibytes, strerrorname_np(errno));
    SHOW(fork());
    for (int32_t i = 0; mmap(NULL, PAGE, i % 2, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED; i++)
        continue;
    puts(strerrorname_np(errno));
}

CASE(deadlock)
{
    int32_t ends[2];
    require_simulator();
    signal(SIGALRM, SIG_IGN);
    setitimer(ITIMER_REAL, &(struct itimerval){{1, 0}, {1, 0}}, NULL);
    if (pipe(ends) == 0 && fork() == 0)
        SHOW(read(ends[0], ends, 1));
    wait(NULL);
}

CASE(crash)
{
    static char *volatile nowhere = (char *)0x1234;
    *nowhere = 1;
}

CASE(endless_output)
{
    require_simulator();
    while (puts("more") >= 0)
        continue;
}
