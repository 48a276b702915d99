// General parts of the kernel that only the x86 core driver uses.
#pragma once

// ---- Static keys and calls

struct static_key_false {
    int count;
};
#undef DEFINE_STATIC_KEY_FALSE
#undef DECLARE_STATIC_KEY_FALSE
#undef static_branch_likely
#undef static_branch_unlikely
#undef static_branch_enable
#undef static_branch_disable
#define DEFINE_STATIC_KEY_FALSE(key) struct static_key_false key
#define DECLARE_STATIC_KEY_FALSE(key) extern struct static_key_false key
#define static_branch_likely(key) ((key)->count > 0)
#define static_branch_unlikely static_branch_likely
#define static_branch_enable(key) ((key)->count = 1)
#define static_branch_disable(key) ((key)->count = 0)
#define static_branch_inc(key) ((key)->count++)
#define static_branch_dec(key) ((key)->count--)

// As on x86, a call whose target is NULL does nothing.
long __static_call_return0(void);
#define DECLARE_STATIC_CALL(name, function) extern typeof(function) *shim_call_##name
#define DEFINE_STATIC_CALL(name, function) typeof(function) *shim_call_##name = function
#define DEFINE_STATIC_CALL_NULL(name, function) typeof(function) *shim_call_##name
#define DEFINE_STATIC_CALL_RET0 DEFINE_STATIC_CALL_NULL
#define static_call_update(name, function) (shim_call_##name = (function))
#define static_call(name) (shim_call_##name ?: (typeof(shim_call_##name))(void *)__static_call_return0)
#define static_call_cond static_call

// ---- Time

#define HZ 1000
#define jiffies ((unsigned long)(sched_clock() / (1000000000 / HZ)))
#define msecs_to_jiffies(milliseconds) ((unsigned long)(milliseconds) * HZ / 1000)
#define time_after(first, second) ((long)((second) - (first)) < 0)
#undef udelay
void udelay(unsigned long microseconds);

// ---- Locks and atomics

#define guard(kind) SHIM_IGNORE
#define SHIM_IGNORE(...) ((void)sizeof((void *[]){NULL, __VA_ARGS__}))
#define lockdep_assert_irqs_disabled barrier
#define mmap_assert_write_locked(mm) ((void)(mm))
#define atomic_dec_and_mutex_lock(atomic, lock) (atomic_dec_and_test(atomic) && (mutex_lock(lock), true))
#define ATOMIC64_INIT ATOMIC_INIT

static inline s64 atomic64_fetch_or(s64 bits, atomic64_t *atomic)
{
    return local64_xchg(atomic, atomic->counter | bits);
}

#define cmpxchg(place, expected, value) ({ __sync_val_compare_and_swap(place, expected, value); })
#define try_cmpxchg(place, expected, value)                                                                  \
    __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)

// ---- CPUs

typedef struct cpumask {
    unsigned long bits;
} cpumask_t;
#define cpumask_empty(mask) (!(mask)->bits)
#define cpumask_first(mask) __ffs((mask)->bits)
#define cpumask_test_cpu(cpu, mask) test_bit(cpu, &(mask)->bits)
#define on_each_cpu_mask(mask, function, argument, wait) on_each_cpu(function, argument, wait)
#define cpuhp_remove_state(state) ((void)0)
#define __this_cpu_sub(variable, value) (per_cpu(variable, shim_cpu) -= (value))

// ---- Bits and bytes

#define BUILD_BUG BUG
#define HWEIGHT hweight64
#define for_each_set_bit_from(bit, map, size)                                                                \
    for ((bit) = find_next_bit(map, size, bit); (bit) < (size); (bit) = find_next_bit(map, size, (bit) + 1))
#define bitmap_empty(map, size) (find_first_bit(map, size) == (size))
#define bitmap_zero(map, size) memset(map, 0, BITS_TO_LONGS(size) * sizeof(long))

#define __LITTLE_ENDIAN 1234
#define le16_to_cpu(value) (value)
#define le32_to_cpu(value) (value)
#define get_unaligned(place) (*(place))

// ---- Memory, files and messages

#define PAGE_SIZE SHIM_SYSFS_PAGE
#define PAGE_SHIFT 12
#define kzalloc_node(size, flags, node) shim_allocate(size)
#define kzalloc_obj(object, ...) shim_allocate(sizeof(object))
#define S_IRUSR 0400
#define S_IWUSR 0200
#define DEVICE_ATTR(file, permissions, reader, writer)                                                       \
    struct device_attribute dev_attr_##file = __ATTR(file, permissions, reader, writer)
#define dev_get_drvdata(device) ((struct pmu *)(device))
