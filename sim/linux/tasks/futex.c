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

static struct call *oldest_waiter(const struct linux_system *system, struct futex_key key, uint32_t bits)
{
    struct call *oldest = NULL;
    FOR_EACH_TASK(task, system)
    {
        struct call *call = &task->call;
        if (call->waiting && call->futex.ticket && call->futex.object == key.object &&
            call->futex.offset == key.offset && call->futex.bits & bits &&
            (!oldest || call->futex.ticket < oldest->futex.ticket))
            oldest = call;
    }
    return oldest;
}

static int32_t wake(struct task *task, uint64_t address, int32_t most, uint32_t bits)
{
    int32_t woken = 0;
    struct futex_key key = key_of(task, address);
    for (struct call *call; woken < most && (call = oldest_waiter(task->system, key, bits)); woken++)
        call->futex.ticket = 0;
    return woken;
}

static int64_t read_timeout(struct task *task, const uint64_t *arguments, uint64_t *timeout)
{
    *timeout = NEVER;
    int32_t result = arguments[3] ? read_time(task, arguments[3], TIMESPEC, timeout) : 0;
    if (*timeout != NEVER && (arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET)
        *timeout -= smaller(*timeout, system_now(task->system) +
                                          (arguments[1] & FUTEX_CLOCK_REALTIME ? BOOT_DATE_NS : 0));
    return result;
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
        struct futex_key key = key_of(task, arguments[0]);
        call->futex.object = key.object;
        call->futex.offset = key.offset;
        call->futex.bits = bits;
        call->futex.ticket = ++task->system->futex_tickets;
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
        struct call *call = oldest_waiter(task->system, from, FUTEX_BITSET_MATCH_ANY);
        if (!call)
            break;
        call->futex.object = to.object;
        call->futex.offset = to.offset;
    }
    return count;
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
    uint64_t entry = head[FIRST];
    for (uint32_t i = 0; i < ROBUST_LIST_LIMIT && entry != task->robust_list; i++) {
        abandon_mutex(task, entry + head[OFFSET]);
        if (read_words(task, entry, &entry, 1) < 0)
            break;
    }
    if (head[PENDING])
        abandon_mutex(task, head[PENDING] + head[OFFSET]);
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
