// Futexes. A waiter is named by the object that it waits in and an offset; waiters are woken oldest first.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"
#include "sim/linux/memory/space.h"
#include "sim/linux/tasks/tasks.h"

#include <linux/futex.h>

struct futex_key {
    const void *object;
    uint64_t offset;
};

static struct futex_key key_of(const struct task *task, uint64_t address)
{
    const struct mapping *mapping = space_find(task->process->space, address);
    if (mapping && mapping->shared && mapping->file && mapping->file->inode)
        return (struct futex_key){mapping->file->inode, address - mapping->address + mapping->offset};
    return (struct futex_key){task->process->space, address};
}

static struct task *oldest_waiter(const struct linux_system *system, struct futex_key key, uint32_t bits)
{
    struct task *oldest = NULL;
    FOR_EACH_TASK (task, system) {
        struct call *call = &task->call;
        if (call->waiting && call->futex.ticket && call->futex.object == key.object &&
            call->futex.offset == key.offset && call->futex.bits & bits &&
            (!oldest || call->futex.ticket < oldest->call.futex.ticket))
            oldest = task;
    }
    return oldest;
}

static int32_t wake(struct task *task, uint64_t address, int32_t most, uint32_t bits)
{
    int32_t woken = 0;
    struct futex_key key = key_of(task, address);
    for (struct task *waiter; woken < most && (waiter = oldest_waiter(task->system, key, bits)); woken++)
        waiter->call.futex.ticket = 0;
    return woken;
}

static int64_t read_timeout(struct task *task, const uint64_t *arguments, uint64_t *timeout)
{
    *timeout = NEVER;
    int32_t result = arguments[3] ? read_time(task, arguments[3], TIMESPEC, timeout) : 0;
    int32_t operation = (int32_t)arguments[1] & FUTEX_CMD_MASK;
    bool is_date = arguments[1] & FUTEX_CLOCK_REALTIME || operation == FUTEX_LOCK_PI;
    if (*timeout != NEVER && operation != FUTEX_WAIT)
        *timeout -= smaller(*timeout, system_now(task->system) + (is_date ? BOOT_DATE_NS : 0));
    return result;
}

static void enqueue(struct task *task, uint64_t address, uint32_t bits)
{
    struct futex_key key = key_of(task, address);
    task->call.futex.object = key.object;
    task->call.futex.offset = key.offset;
    task->call.futex.bits = bits;
    task->call.futex.ticket = ++task->system->futex_tickets;
}

static int64_t wait(struct task *task, const uint64_t *arguments, uint32_t bits)
{
    struct call *call = &task->call;
    uint64_t timeout = NEVER;
    if (!call->retried) {
        int32_t value;
        int64_t result = read_timeout(task, arguments, &timeout);
        if (result < 0)
            return result;
        if (read_int(task, arguments[0], &value) < 0)
            return -EFAULT;
        if (value != (int32_t)arguments[2])
            return -EAGAIN;
        enqueue(task, arguments[0], bits);
    }
    if (!call->futex.ticket)
        return 0;
    if (call_timed_out(task, timeout))
        return -ETIMEDOUT;
    return arguments[3] ? WAIT_INTERRUPTIBLE : WAIT_RESTARTABLE;
}

static int64_t requeue(struct task *task, const uint64_t *arguments, bool compares)
{
    int32_t value;
    if (read_int(task, arguments[0], &value) < 0)
        return -EFAULT;
    if (compares && value != (int32_t)arguments[5])
        return -EAGAIN;
    int64_t count = wake(task, arguments[0], (int32_t)arguments[2], FUTEX_BITSET_MATCH_ANY);
    struct futex_key from = key_of(task, arguments[0]);
    struct futex_key to = key_of(task, arguments[4]);
    for (int32_t moved = 0; moved < (int32_t)arguments[3] && moved < MAX_TASKS; moved++, count++) {
        struct task *waiter = oldest_waiter(task->system, from, FUTEX_BITSET_MATCH_ANY);
        if (!waiter)
            break;
        waiter->call.futex.object = to.object;
        waiter->call.futex.offset = to.offset;
    }
    return count;
}

static int32_t twelve_bits(uint32_t encoded, uint32_t shift)
{
    return (int32_t)(encoded >> shift << 20) >> 20;
}

static int64_t change_and_wake(struct task *task, const uint64_t *arguments)
{
    uint32_t encoded = (uint32_t)arguments[5];
    uint32_t operation = encoded >> 28 & ~(uint32_t)FUTEX_OP_OPARG_SHIFT;
    uint32_t comparison = encoded >> 24 & 0xf;
    uint32_t operand = (uint32_t)twelve_bits(encoded, 12);
    int32_t limit = twelve_bits(encoded, 0);
    int32_t old;
    if (operation > FUTEX_OP_XOR || comparison > FUTEX_OP_CMP_GE)
        return -ENOSYS;
    if (encoded >> 28 & FUTEX_OP_OPARG_SHIFT)
        operand = UINT32_C(1) << operand % 32;
    if (read_int(task, arguments[4], &old) < 0)
        return -EFAULT;
    const uint32_t word = (uint32_t)old;
    const uint32_t results[] = {operand, word + operand, word | operand, word & ~operand, word ^ operand};
    const bool holds[] = {old == limit, old != limit,  (old < limit),
                          old <= limit, (old > limit), old >= limit};
    if (write_int(task, arguments[4], (int32_t)results[operation]) < 0)
        return -EFAULT;
    int32_t woken = wake(task, arguments[0], (int32_t)arguments[2], FUTEX_BITSET_MATCH_ANY);
    return woken +
           (holds[comparison] ? wake(task, arguments[4], (int32_t)arguments[3], FUTEX_BITSET_MATCH_ANY) : 0);
}

// All tasks have one priority, so there is none to inherit. What is left is a lock whose word names its
// owner.
static int64_t lock(struct task *task, const uint64_t *arguments, bool waits)
{
    struct call *call = &task->call;
    uint64_t timeout = NEVER;
    uint32_t word;
    int64_t result = waits && !call->retried ? read_timeout(task, arguments, &timeout) : 0;
    if (result < 0 || read_fields(task, arguments[0], &word, "4") < 0)
        return result < 0 ? result : -EFAULT;
    int32_t owner = (int32_t)(word & FUTEX_TID_MASK);
    if (owner == task->tid)
        return call->retried ? 0 : -EDEADLK;
    if (!owner || !task_find(task->system, owner)) {
        if (owner && !call->retried)
            return -ESRCH;
        word = (word & ~FUTEX_TID_MASK) | (owner ? FUTEX_OWNER_DIED : 0) | (uint32_t)task->tid;
        return write_int(task, arguments[0], (int32_t)word);
    }
    if (!waits)
        return -EAGAIN;
    if (write_int(task, arguments[0], (int32_t)(word | FUTEX_WAITERS)) < 0)
        return -EFAULT;
    if (!call->futex.ticket)
        enqueue(task, arguments[0], FUTEX_BITSET_MATCH_ANY);
    call->always_restarts = true;
    return call_timed_out(task, timeout) ? -ETIMEDOUT : WAIT_RESTARTABLE;
}

static int64_t unlock(struct task *task, uint64_t address)
{
    int32_t word;
    if (read_int(task, address, &word) < 0)
        return -EFAULT;
    if ((word & FUTEX_TID_MASK) != task->tid)
        return -EPERM;
    const struct task *heir = oldest_waiter(task->system, key_of(task, address), FUTEX_BITSET_MATCH_ANY);
    return write_int(task, address, heir ? (int32_t)((uint32_t)heir->tid | FUTEX_WAITERS) : 0);
}

SYSTEM_CALL_HANDLER(sys_futex)
{
    int32_t operation = (int32_t)arguments[1] & FUTEX_CMD_MASK;
    bool has_bits = operation == FUTEX_WAIT_BITSET || operation == FUTEX_WAKE_BITSET;
    uint32_t bits = has_bits ? (uint32_t)arguments[5] : FUTEX_BITSET_MATCH_ANY;
    if (arguments[0] % sizeof(int32_t) || !bits)
        return -EINVAL;
    switch (operation) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
        return wait(task, arguments, bits);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
        return wake(task, arguments[0], (int32_t)arguments[2], bits);
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
        return requeue(task, arguments, operation == FUTEX_CMP_REQUEUE);
    case FUTEX_WAKE_OP:
        return change_and_wake(task, arguments);
    case FUTEX_LOCK_PI:
    case FUTEX_LOCK_PI2:
    case FUTEX_TRYLOCK_PI:
        return lock(task, arguments, operation != FUTEX_TRYLOCK_PI);
    case FUTEX_UNLOCK_PI:
        return unlock(task, arguments[0]);
    default:
        warn_once(task->system, "futex operation %d is not simulated; the program gets ENOSYS", operation);
        return -ENOSYS;
    }
}

static void abandon_mutex(struct task *task, uint64_t address)
{
    int32_t word;
    if (read_int(task, address, &word) < 0 || (word & FUTEX_TID_MASK) != task->tid)
        return;
    write_int(task, address, (int32_t)(((uint32_t)word & FUTEX_WAITERS) | FUTEX_OWNER_DIED));
    wake(task, address, 1, FUTEX_BITSET_MATCH_ANY);
}

static void abandon_robust_mutexes(struct task *task)
{
    enum {
        FIRST,
        OFFSET,
        PENDING
    };
    uint64_t head[3];
    if (read_words(task, task->robust_list, head, LENGTH_OF(head)) < 0)
        return;
    const uint64_t inherits_priority = 1; // a mark on the pointer
    uint64_t entry = head[FIRST];
    for (uint32_t i = 0; i < ROBUST_LIST_LIMIT && entry != task->robust_list; i++) {
        entry &= ~inherits_priority;
        abandon_mutex(task, entry + head[OFFSET]);
        if (read_words(task, entry, &entry, 1) < 0)
            break;
    }
    if (head[PENDING])
        abandon_mutex(task, (head[PENDING] & ~inherits_priority) + head[OFFSET]);
}

void futex_release_task(struct task *task)
{
    if (task->robust_list)
        abandon_robust_mutexes(task);
    if (task->clear_tid_address && write_int(task, task->clear_tid_address, 0) == 0)
        wake(task, task->clear_tid_address, 1, FUTEX_BITSET_MATCH_ANY);
    task->robust_list = 0;
    task->clear_tid_address = 0;
}

SYSTEM_CALL_HANDLER(sys_set_tid_address)
{
    task->clear_tid_address = arguments[0];
    return task->tid;
}

SYSTEM_CALL_HANDLER(sys_set_robust_list)
{
    task->robust_list = arguments[0];
    return 0;
}

const struct call_entry futex_calls[] = {
    {"futex", sys_futex},
    {"set_tid_address", sys_set_tid_address},
    {"set_robust_list", sys_set_robust_list},
    {0},
};
