#include "cases.h"

#include <execinfo.h>
#include <fenv.h>
#include <setjmp.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

static volatile sig_atomic_t caught;
static int32_t ends[2];
static sigjmp_buf escape;
static char alternate_stack[1 << 16];
static char *guarded;

static void report(int number, siginfo_t *info, void *context)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("signal %d code %d value %d own %d blocked %d before %d\n", number, info->si_code,
           info->si_code == SI_QUEUE || info->si_code == SI_TIMER ? info->si_value.sival_int : 0,
           info->si_pid == getpid(), sigismember(&blocked, number),
           sigismember(&((ucontext_t *)context)->uc_sigmask, SIGHUP));
}

CASE(signals)
{
    sigset_t set;
    sigset_t none;
    siginfo_t info;
    sigemptyset(&none);
    sigfillset(&set);
    handle(SIGUSR1, report, 0);
    handle(SIGRTMIN, report, 0);
    handle(SIGUSR2, report, SA_NODEFER | SA_RESETHAND);
    raise(SIGUSR2);
    SHOW(signal(SIGUSR2, SIG_IGN) == SIG_DFL);
    sigprocmask(SIG_BLOCK, &set, NULL);
    for (int32_t i = 1; i <= 3; i++)
        SHOW(kill(getpid(), SIGUSR1) + sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = i}));
    SHOW(sigwaitinfo(&set, &info));
    SHOW(sigsuspend(&none));
    SHOW(sigpending(&set) + sigismember(&set, SIGRTMIN));
    sigprocmask(SIG_SETMASK, &none, NULL);
    SHOW(sigtimedwait(&set, &info, &(struct timespec){0, 1000}));
    SHOW(sigaction(SIGKILL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL));
}

static void unguard(__attribute__((unused)) int number, siginfo_t *info,
                    __attribute__((unused)) void *context)
{
    printf("code %d offset %td\n", info->si_code, (char *)info->si_addr - guarded);
    mprotect(guarded, PAGE, READ_WRITE);
}

static void leave_overflow(__attribute__((unused)) int number, siginfo_t *info,
                           __attribute__((unused)) void *context)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    SHOW(stack.ss_flags + ((size_t)((char *)info - alternate_stack) < sizeof alternate_stack));
    siglongjmp(escape, 1);
}

static void overflow_stack(void)
{
    for (;;)
        *(volatile char *)alloca(1024) = 1; // less than a signal frame, so that none fits afterwards
}

CASE(faults)
{
    guarded = map_zeroes(PAGE, MAP_PRIVATE);
    mprotect(guarded, PAGE, PROT_NONE);
    handle(SIGSEGV, unguard, 0);
    SHOW(++*(volatile char *)&guarded[24]);
    SHOW(status_of(spawn(overflow_stack)));
    sigaltstack(&(stack_t){.ss_sp = alternate_stack, .ss_size = sizeof alternate_stack}, NULL);
    handle(SIGSEGV, leave_overflow, SA_ONSTACK);
    if (!sigsetjmp(escape, 1))
        overflow_stack();
    SHOW(status_of(spawn(abort)));
}

static void feed_pipe(__attribute__((unused)) int number, __attribute__((unused)) siginfo_t *info,
                      __attribute__((unused)) void *context)
{
    caught += (sig_atomic_t)write(ends[1], "x", 1);
}

static void start_timer(int32_t which, int32_t microseconds, int32_t interval)
{
    setitimer(which, &(struct itimerval){{0, interval}, {0, microseconds}}, NULL);
}

CASE(timers)
{
    char byte;
    timer_t timer;
    sigset_t set;
    struct timespec left;
    SHOW(pipe(ends) + (int32_t)alarm(100));
    SHOW(alarm(0));
    handle(SIGALRM, feed_pipe, SA_RESTART);
    start_timer(ITIMER_REAL, 1000, 0);
    SHOW(read(ends[0], &byte, 1));
    start_timer(ITIMER_REAL, 100000, 0);
    SHOW(nanosleep(&(struct timespec){1000, 0}, &left));
    SHOW(left.tv_sec / 100 + read(ends[0], &byte, 1));
    handle(SIGALRM, feed_pipe, 0);
    start_timer(ITIMER_REAL, 100000, 0);
    SHOW(read(ends[0], &byte, 1));
    handle(SIGUSR1, report, 0);
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    sigemptyset(&set);
    SHOW(timer_create(CLOCK_MONOTONIC,
                      &(struct sigevent){.sigev_signo = SIGUSR1, .sigev_value.sival_int = 42}, &timer));
    SHOW(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000}, NULL));
    SHOW(sigsuspend(&set));
}

typedef int32_t vector __attribute__((vector_size(16)));

static vector churn(int32_t rounds, double *real)
{
    vector state = {1, 2, 3, 4};
    double sum = 0.5;
    for (int32_t i = 0; i < rounds; i++) {
        state = (state ^ state >> 3) + (vector){i, 7, -i, 1};
        sum += (i % 7) * 0.25;
    }
    *real = sum;
    return state;
}

static void clobber(int number, __attribute__((unused)) siginfo_t *info,
                    __attribute__((unused)) void *context)
{
    double real;
    caught = churn(number, &real)[1] + real > 0;
    fesetround(FE_UPWARD);
}

CASE(registers_survive_handlers)
{
    double real;
    vector state;
    handle(SIGPROF, clobber, 0);
    start_timer(ITIMER_PROF, 13, 13);
    do
        state = churn(50000, &real);
    while (!caught);
    start_timer(ITIMER_PROF, 0, 0);
    printf("%d %d %d %d %f %d\n", state[0], state[1], state[2], state[3], real, fegetround() == FE_TONEAREST);
}

static void *expected_caller;

// Unwinds through the frame, and changes the result of the interrupted system call.
static void inspect(__attribute__((unused)) int number, __attribute__((unused)) siginfo_t *info,
                    void *context)
{
    void *callers[16];
    mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
    for (int32_t i = backtrace(callers, 16); i-- > 0;)
        caught |= callers[i] == expected_caller;
#ifdef __powerpc64__
    SHOW((void *)registers->regs == registers->gp_regs && registers->signal == SIGUSR1);
    registers->gp_regs[3] = 77;
#else
    registers->gregs[REG_RAX] = 77;
#endif
}

CASE(signal_frames)
{
    expected_caller = __builtin_return_address(0);
    handle(SIGUSR1, inspect, 0);
    SHOW(syscall(SYS_kill, getpid(), SIGUSR1));
    SHOW(caught);
}

static void count_alarm(__attribute__((unused)) int number)
{
    caught++;
}

CASE(unheeded_timers)
{
    signal(SIGALRM, SIG_IGN);
    start_timer(ITIMER_REAL, 1, 0);
    for (volatile int32_t i = 0; i < 2000; i++)
        continue;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_alarm}, NULL);
    SHOW(caught);
}
