#include "cases.h"

#include <sched.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum {
    THREADS = 4
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static uint64_t locked_count;
static _Atomic uint64_t atomic_count;
static uint64_t order;
static __thread uint64_t own_count;

static void *count(void *number)
{
    double sum = 0;
    pthread_barrier_wait(&barrier);
    for (int32_t i = 0; i < 5000; i++) {
        pthread_mutex_lock(&mutex);
        locked_count++;
        order = order * 31 + *(uint64_t *)number;
        pthread_mutex_unlock(&mutex);
        atomic_count++;
        own_count++;
        sum += (double)*(uint64_t *)number / 4;
    }
    *(uint64_t *)number = own_count + (uint64_t)sum;
    return NULL;
}

CASE(threads)
{
    pthread_t threads[THREADS];
    uint64_t numbers[THREADS] = {1, 2, 3, 4};
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int32_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, count, &numbers[i]);
    for (int32_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        SHOW(numbers[i]);
    }
    SHOW(locked_count + atomic_count);
    if (*case_arguments)
        SHOW(order);
}

static sem_t *semaphore;

static void post(void)
{
    usleep(1000);
    sem_post(semaphore);
}

static void *sleep_for_ever(void *unused)
{
    pause();
    return unused;
}

static void *die_locked(void *robust)
{
    pthread_mutex_lock(robust);
    return NULL;
}

CASE(futexes)
{
    pthread_t thread;
    pthread_mutex_t robust;
    pthread_mutexattr_t attributes;
    struct timespec soon;
    void *outcome;
    semaphore = (sem_t *)map_zeroes(PAGE, MAP_SHARED);
    sem_init(semaphore, 1, 0);
    spawn(post);
    SHOW(sem_wait(semaphore));
    clock_gettime(CLOCK_REALTIME, &soon);
    soon.tv_nsec = soon.tv_nsec / 1000000 * 1000000 + 999999;
    SHOW(sem_timedwait(semaphore, &soon));
    pthread_create(&thread, NULL, sleep_for_ever, NULL);
    usleep(1000);
    SHOW(pthread_cancel(thread) + pthread_join(thread, &outcome));
    SHOW(outcome == PTHREAD_CANCELED);
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    pthread_create(&thread, NULL, die_locked, &robust);
    pthread_join(thread, NULL);
    SHOW(pthread_mutex_lock(&robust));
    pthread_mutex_unlock(&robust);
    pthread_create(&thread, NULL, sleep_for_ever, NULL);
}

static void stop_then_exit(void)
{
    raise(SIGSTOP);
    _exit(7);
}

static void wait_for_ever(void)
{
    pause();
}

CASE(processes)
{
    siginfo_t info;
    pid_t child = spawn(stop_then_exit);
    SHOW(status_of(child));
    SHOW(kill(child, SIGCONT) + waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT));
    printf("%d %d %d\n", info.si_code, info.si_status, info.si_pid == child);
    SHOW(status_of(child));
    SHOW(status_of(-1));
    pid_t leader = spawn(wait_for_ever);
    child = spawn(wait_for_ever);
    SHOW(setpgid(leader, 0) + setpgid(child, leader) + (getpgid(child) == leader));
    SHOW(waitpid(-1, NULL, WNOHANG));
    SHOW(kill(-leader, SIGTERM));
    SHOW(status_of(-leader) + status_of(-leader));
    SHOW(kill(child, 0));
}

CASE(describe_self)
{
    for (char **argument = case_arguments; *argument; argument++)
        puts(*argument);
    puts(getenv("GREETING") ? getenv("GREETING") : "no greeting");
    SHOW(fcntl(30, F_GETFD));
    SHOW(fcntl(31, F_GETFD));
}

static void run_script(void)
{
    SHOW(execl("./script", "ignored", "last", NULL));
}

CASE(exec)
{
    char self[PAGE] = {0};
    pid_t child;
    SHOW(dup2(1, 30) + dup3(1, 31, O_CLOEXEC) + (readlink("/proc/self/exe", self, sizeof self) > 0));
    SHOW(posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){"x", "describe_self", "a b", NULL},
                     (char *[]){"GREETING=hi", NULL}) +
         status_of(child));
    SHOW(posix_spawn(&child, "missing", NULL, NULL, (char *[]){"x", NULL}, NULL));
    int32_t script = open("script", O_WRONLY | O_CREAT, 0600);
    dprintf(script, "#! %s  describe_self \n", self);
    close(script);
    run_script();
    chmod("script", 0700);
    SHOW(status_of(spawn(run_script)));
    SHOW(truncate("script", 1));
    run_script();
}

CASE(settings)
{
    char name[16];
    struct rlimit limit = {5, 5};
    cpu_set_t cpus;
    SHOW(prctl(PR_SET_NAME, "a-name-that-is-far-too-long") + prctl(PR_GET_NAME, name));
    puts(name);
    print_file("/proc/self/comm");
    SHOW(sched_getaffinity(0, sizeof cpus, &cpus) + sched_setaffinity(0, sizeof cpus, &cpus));
    CPU_ZERO(&cpus);
    SHOW(sched_setaffinity(0, sizeof cpus, &cpus));
    closefrom(3);
    SHOW(setrlimit(RLIMIT_NOFILE, &limit));
    for (int32_t i = 0; i < 3; i++)
        SHOW(dup(0));
}
