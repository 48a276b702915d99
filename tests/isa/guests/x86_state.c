// What Linux and the processor do to an x86 program's registers. With an argument, what only pmusim fixes.
#define _GNU_SOURCE
#include <cpuid.h>
#include <fenv.h>
#include <immintrin.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FXSAVE_SOFTWARE_BYTES = 464,
    UPPER_HALVES = 576,
    ALIGNMENT_CHECK = 1 << 18,
};

static sigjmp_buf escape;

static void on_trap(int number, siginfo_t *info, void *context)
{
    uint8_t *area = (uint8_t *)((ucontext_t *)context)->uc_mcontext.fpregs;
    const struct _fpx_sw_bytes *software = (const struct _fpx_sw_bytes *)(area + FXSAVE_SOFTWARE_BYTES);
    uint64_t *upper = (uint64_t *)(area + UPPER_HALVES + 5 * 16);
    printf("signal %d (%d): magic %x %x, ymm5 %lx, mxcsr %x\n", number, info->si_code, software->magic1,
           *(uint32_t *)(area + software->xstate_size), upper[0], _mm_getcsr());
    upper[1] = 99;
    __asm__ volatile("vzeroall");
}

static void signal_keeps_vectors(void)
{
    uint64_t words[4] = {1, 2, 3, 4};
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    fesetround(FE_UPWARD);
    __asm__ volatile("vmovdqu %0, %%ymm5; int3; vmovdqu %%ymm5, %0" : "+m"(words) : : "xmm5");
    printf("after: %lu %lu %lu %lu, upward %d\n", words[0], words[1], words[2], words[3],
           fegetround() == FE_UPWARD);
    fesetround(FE_TONEAREST);
}

static void on_float_trap(int number, siginfo_t *info, void *context)
{
    const mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
    printf("signal %d (%d): trap %lld, mxcsr %x, x87 %x\n", number, info->si_code,
           registers->gregs[REG_TRAPNO], registers->fpregs->mxcsr, registers->fpregs->swd & 0xff);
    siglongjmp(escape, 1);
}

static void division_traps(void)
{
    static volatile double zero;
    static volatile long double long_zero;
    sigaction(SIGFPE, &(struct sigaction){.sa_sigaction = on_float_trap, .sa_flags = SA_SIGINFO}, NULL);
    feclearexcept(FE_ALL_EXCEPT);
    if (!sigsetjmp(escape, 1) && feenableexcept(FE_DIVBYZERO) >= 0)
        zero = 1 / zero;
    if (!sigsetjmp(escape, 1) && feenableexcept(FE_DIVBYZERO) >= 0)
        long_zero = 1 / long_zero;
}

static void *keep_across_yields(void *argument)
{
    uint64_t words[4] = {0, 0, 0, (uintptr_t)argument};
    long double number = (uintptr_t)argument;
    for (int round = 0; round < 20; round++) {
        uint64_t call = SYS_sched_yield;
        __asm__ volatile("vmovdqu %0, %%ymm7; syscall; vmovdqu %%ymm7, %0"
                         : "+m"(words), "+a"(call), "+t"(number)
                         :
                         : "xmm7", "rcx", "r11");
    }
    return (void *)(words[3] + (uintptr_t)number);
}

static void threads_keep_their_own(void)
{
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, keep_across_yields, (void *)100);
    printf("threads: %p", keep_across_yields((void *)7));
    pthread_join(thread, &result);
    printf(" %p\n", result);
}

static void system_call_clobbers(void)
{
    uint64_t call = SYS_getpid, back, next;
    register uint64_t flags __asm__("r11");
    __asm__ volatile("cmp %0, %0; stc; syscall; 1: lea 1b(%%rip), %2"
                     : "+a"(call), "=c"(back), "=r"(next), "=r"(flags));
    printf("syscall: %ld %lx\n", back - next, flags);
}

static volatile uint64_t flags_in_handler;

// GCC 12 miscompiles its own __readeflags().
__attribute__((noinline)) static uint64_t flip_flags(uint64_t flipped)
{
    uint64_t flags;
    __asm__ volatile("pushfq; xor %1, (%%rsp); popfq; pushfq; pop %0" : "=r"(flags) : "r"(flipped) : "cc");
    return flags;
}

static void on_trap_flip_alignment_check(int, siginfo_t *, void *context)
{
    flags_in_handler = flip_flags(0);
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] ^= ALIGNMENT_CHECK;
}

// A Java virtual machine tells a 486 from a 386 by this flag.
static void alignment_check_can_be_set(void)
{
    uint64_t flags[4];
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = on_trap_flip_alignment_check, .sa_flags = SA_SIGINFO},
              NULL);
    __asm__ volatile("int3");
    flags[0] = flip_flags(0);
    __asm__ volatile("int3");
    flags[1] = flip_flags(0);
    flags[2] = flip_flags(ALIGNMENT_CHECK);
    flip_flags(ALIGNMENT_CHECK);
    flags[3] = flags_in_handler;
    for (int index = 0; index < 4; index++)
        printf("alignment check %lx\n", flags[index] & ALIGNMENT_CHECK);
}

__attribute__((target("rdrnd,rdseed,rdpid,fsgsbase,xsave"))) static void describe_machine(void)
{
    unsigned long long first, second;
    uint32_t eax, ebx, ecx, edx;
    uint64_t loaded;
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    printf("v3 %d v4 %d vaes %d\n",
           !!__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi2"),
           !!(ebx & bit_AVX512F), !!(ecx & bit_VAES));
    __cpuid(1, eax, ebx, ecx, edx);
    printf("family %x l2 %ld hwcap2 %lx xcr0 %llx cpu %u\n", 15 + (eax >> 20), sysconf(_SC_LEVEL2_CACHE_SIZE),
           getauxval(AT_HWCAP2), _xgetbv(0), _rdpid_u32());
    _writegsbase_u64((uintptr_t)&(uint64_t){42});
    __asm__ volatile("mov %%gs:0, %0" : "=r"(loaded) : : "memory");
    printf("gs %lu ready %d", loaded, _rdrand64_step(&first) + _rdseed64_step(&second));
    printf(" differ %d\nrandom %llx\n", first != second, first);
}

int main(int count, __attribute__((unused)) char **arguments)
{
    if (count > 1) {
        describe_machine();
        return 0;
    }
    signal_keeps_vectors();
    division_traps();
    threads_keep_their_own();
    system_call_clobbers();
    alignment_check_can_be_set();
    return 0;
}
