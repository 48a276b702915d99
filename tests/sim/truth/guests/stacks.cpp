// Each case reaches work() by a way that is no plain call and return. The test knows what its stack must be.
#include <alloca.h>
#include <csetjmp>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define CALLED extern "C" __attribute__((noipa))

enum {
    STACK_SIZE = 1 << 15,
    ROUNDS = 12,
    COROUTINES = 3
};

static volatile int32_t sink;
static sigjmp_buf landing;
static ucontext_t scheduler, contexts[COROUTINES];
alignas(16) static char stacks[COROUTINES][STACK_SIZE];

CALLED void work()
{
    for (int32_t i = 0; i < 400; i++)
        sink = i;
}

CALLED void jumping(int32_t depth)
{
    if (!depth && sigsetjmp(landing, 0)) {
        work();
    } else if (depth == 20) {
        siglongjmp(landing, 1);
    } else {
        *(volatile char *)alloca(4000 + sink % 2) = 0;
        jumping(depth + 1);
    }
    sink = 0;
}

CALLED void throwing(int32_t depth)
{
    if (depth == 8)
        throw depth;
    try {
        throwing(depth + 1);
    } catch (int32_t) {
        if (depth != 1)
            throw;
    }
    if (depth == 1)
        work();
    sink = 0;
}

CALLED void escape(int)
{
    siglongjmp(landing, 1);
}

CALLED void faulting(int32_t depth)
{
    if (!depth && sigsetjmp(landing, 1))
        work();
    else if (depth == sink % 2 * 3)
        *(volatile int32_t *)(uintptr_t)(sink % 2) = 0;
    else
        faulting(depth + 1);
    sink = sink + 2;
}

CALLED void signals(char *stack)
{
    stack_t alternate = {stack, 0, STACK_SIZE};
    struct sigaction action = {};
    action.sa_handler = escape;
    action.sa_flags = stack ? SA_ONSTACK : 0;
    if (stack)
        sigaltstack(&alternate, nullptr);
    sigaction(SIGSEGV, &action, nullptr);
    for (int32_t round = 0; round < ROUNDS; round++) {
        sink = round;
        faulting(0);
    }
}

CALLED void yielding(int32_t index)
{
    swapcontext(&contexts[index], &scheduler);
    work();
    sink = 0;
}

CALLED void coroutine(int32_t index)
{
    for (int32_t round = 0; round < ROUNDS; round++)
        yielding(index);
}

CALLED void create(int32_t index, char *stack, void (*body)(int32_t))
{
    getcontext(&contexts[index]);
    contexts[index].uc_stack = {stack, 0, STACK_SIZE};
    contexts[index].uc_link = &scheduler;
    makecontext(&contexts[index], (void (*)())body, 1, index);
}

CALLED void *resume_all(void *)
{
    for (int32_t index = 0; index < COROUTINES; index++)
        swapcontext(&scheduler, &contexts[index]);
    return nullptr;
}

// Twice on the same memory, and each time to their ends.
CALLED void schedule(char (*memory)[STACK_SIZE], bool in_threads)
{
    for (int32_t life = 0; life < 2; life++) {
        for (int32_t index = 0; index < COROUTINES; index++)
            create(index, memory[index], coroutine);
        for (int32_t round = 0; round <= ROUNDS; round++) {
            pthread_t thread;
            if (in_threads && round % 4 == 1 && !pthread_create(&thread, nullptr, resume_all, nullptr))
                pthread_join(thread, nullptr);
            else
                resume_all(nullptr);
            work();
        }
    }
    sink = 0;
}

// As QEMU's coroutines: made with swapcontext, and switched with longjmp.
static sigjmp_buf sides[2];

CALLED void pass(int32_t from)
{
    if (!sigsetjmp(sides[from], 0))
        siglongjmp(sides[!from], 1);
    work();
    sink = 0;
}

CALLED void partner(int32_t)
{
    for (;;)
        pass(1);
}

CALLED void passing()
{
    create(0, stacks[0], partner);
    if (!sigsetjmp(sides[0], 0))
        swapcontext(&scheduler, &contexts[0]);
    for (int32_t round = 0; round < ROUNDS; round++)
        pass(0);
}

#ifdef __x86_64__
static void (*volatile pointer)() = work;
#else
#define pointer work // POWER cannot make a tail call through a pointer, as r2 must be restored
#endif

CALLED void tail()
{
    volatile char large[8000];
    large[0] = 0;
    sink = large[0];
    pointer();
}

CALLED int child(void *)
{
    for (int32_t round = 0; round < ROUNDS; round++)
        work();
    return 0;
}

CALLED void forking(bool own_stack)
{
    pid_t pid = own_stack ? clone(child, stacks[1], SIGCHLD, nullptr) : fork();
    if (!pid)
        _exit(child(nullptr));
    waitpid(pid, nullptr, 0);
    sink = 0;
}

int main(int, char **argv)
{
    alignas(16) char local[COROUTINES][STACK_SIZE];
    const char *name = argv[1];
    for (int32_t round = 0; round < ROUNDS; round++) {
        if (!strcmp(name, "longjmp"))
            jumping(0);
        if (!strcmp(name, "tail"))
            tail();
        if (!strcmp(name, "exception") && round < 3)
            throwing(0);
    }
    if (!strcmp(name, "signal") || !strcmp(name, "altstack") || !strcmp(name, "local-altstack"))
        signals(name[0] == 's' ? nullptr : name[0] == 'a' ? stacks[0] : local[0]);
    if (!strcmp(name, "coroutines") || !strcmp(name, "local-coroutines") || !strcmp(name, "threads"))
        schedule(name[0] == 'l' ? local : stacks, name[0] == 't');
    if (!strcmp(name, "passing"))
        passing();
    if (!strcmp(name, "fork") || !strcmp(name, "clone"))
        forking(name[0] == 'c');
    return 0;
}
