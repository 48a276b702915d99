// Atomic counters. Nothing interrupts the driver and there is one CPU, so plain arithmetic serves.
#pragma once

typedef struct {
    s32 counter;
} atomic_t;

typedef struct {
    s64 counter;
} atomic64_t, local64_t;

#define ATOMIC_INIT(value) {value}
#define atomic_read(atomic) ((atomic)->counter + 0)
#define atomic_set(atomic, value) ((void)((atomic)->counter = (value)))
#define atomic_add(value, atomic) ((void)((atomic)->counter += (value)))
#define atomic_sub(value, atomic) ((void)((atomic)->counter -= (value)))
#define atomic_inc(atomic) atomic_add(1, atomic)
#define atomic_dec(atomic) atomic_sub(1, atomic)
#define atomic_inc_return(atomic) (++(atomic)->counter)
#define atomic_dec_return(atomic) (--(atomic)->counter)
#define atomic_dec_and_test(atomic) (atomic_dec_return(atomic) == 0)
#define atomic_inc_not_zero(atomic) atomic_add_unless(atomic, 1, 0)

static inline bool atomic_add_unless(atomic_t *atomic, s32 value, s32 unless)
{
    if (atomic->counter == unless)
        return false;
    atomic->counter += value;
    return true;
}

#define atomic64_read atomic_read
#define atomic64_set atomic_set
#define atomic64_add atomic_add
#define atomic64_inc atomic_inc
#define local64_read atomic_read
#define local64_set atomic_set
#define local64_add atomic_add
#define local64_sub atomic_sub
#define local64_inc atomic_inc

static inline s64 local64_xchg(local64_t *local, s64 value)
{
    s64 found = local->counter;
    local->counter = value;
    return found;
}

static inline s64 local64_cmpxchg(local64_t *local, s64 expected, s64 value)
{
    return local->counter == expected ? local64_xchg(local, value) : local->counter;
}

// Drivers pass both signed and unsigned words as `expected`.
static inline bool local64_try_cmpxchg(local64_t *local, void *expected, s64 value)
{
    s64 wanted = *(s64 *)expected;
    *(s64 *)expected = local64_cmpxchg(local, wanted, value);
    return *(s64 *)expected == wanted;
}
