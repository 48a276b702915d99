#include "sim/linux/host_signals.h"

#include "sim/linux/system.h"

#include <sys/mman.h>

static const int32_t guarded[] = {SIGBUS, SIGPIPE, SIGXFSZ};
static struct sigaction previous[LENGTH_OF(guarded)];
static uint32_t depth;
static volatile sig_atomic_t bus_error;

// SIGPIPE and SIGXFSZ need nothing: the write fails. They are caught, as a child would inherit SIG_IGN.
static void absorb(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (number != SIGBUS)
        return;
    char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % PAGE_BYTES;
    if (info->si_code == BUS_ADRERR && mmap(page, PAGE_BYTES, PROT_READ | PROT_WRITE,
                                            MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
        bus_error = true;
        return;
    }
    signal(SIGBUS, SIG_DFL);
    raise(SIGBUS);
}

void host_signals_guard(void)
{
    struct sigaction action = {.sa_sigaction = absorb, .sa_flags = SA_SIGINFO};
    if (depth++ == 0)
        for (size_t i = 0; i < LENGTH_OF(guarded); i++)
            sigaction(guarded[i], &action, &previous[i]);
}

void host_signals_release(void)
{
    if (--depth == 0)
        for (size_t i = 0; i < LENGTH_OF(guarded); i++)
            sigaction(guarded[i], &previous[i], NULL);
}

bool host_signals_take_bus_error(void)
{
    bool happened = bus_error;
    bus_error = false;
    return happened;
}
