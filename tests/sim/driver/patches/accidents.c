// Added to a copy of the IBS driver: the ways in which a driver can go wrong.
#include <linux/kernel.h>

static volatile unsigned long zero;

static void store_to_null(void)
{
    *(volatile int *)zero = 1;
}

static void call_null(void)
{
    ((void (*)(void))zero)();
}

static void clear_null(void)
{
    memset((void *)zero, 0, zero + 1000);
}

static void recurse(void)
{
    if (!zero)
        recurse();
    zero = 0;
}

static void divide(void)
{
    zero = 7 / zero;
}

static void assert_nonzero(void)
{
    BUG_ON(zero == 0);
}

static void spin(void)
{
    for (;;)
        continue;
}

static void wait_for_change(void)
{
    while (!zero)
        continue;
}

static void poll_register(void)
{
    u64 value = 0;
    while (!value)
        rdmsrl(MSR_AMD64_IBSOPRIP, value);
}

static void overrun(void)
{
    char buffer[8];
    memset(buffer, 1, zero + 64);
    zero = buffer[zero];
}

void accident(u64 choice)
{
    static void (*const accidents[])(void) = {store_to_null, call_null,      clear_null, recurse,
                                              divide,        assert_nonzero, spin,       wait_for_change,
                                              poll_register, overrun};
    accidents[choice]();
}
