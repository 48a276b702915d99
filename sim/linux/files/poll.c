// poll and select.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"
#include "sim/linux/tasks/signals.h"

#include <poll.h>

enum {
    SET_COUNT = 3, // read, write, exception
    SET_WORD_BITS = 64,
    SET_WORDS = MAX_DESCRIPTORS / SET_WORD_BITS
};

static int64_t poll_files(struct task *task, uint64_t array, uint32_t count, uint64_t timeout)
{
    int64_t ready = 0;
    if (count > MAX_DESCRIPTORS)
        return -EINVAL;
    for (uint32_t i = 0; i < count; i++) {
        struct pollfd entry;
        uint64_t address = array + i * sizeof entry;
        if (read_fields(task, address, &entry, POLLFD_WIDTHS) < 0)
            return -EFAULT;
        struct open_file *file = descriptor_file(task, (uint32_t)entry.fd);
        uint32_t events = file ? file_poll(file, task) : POLLNVAL;
        events |= (events & POLLIN ? POLLRDNORM : 0) | (events & POLLOUT ? POLLWRNORM : 0);
        events &= entry.fd < 0 ? 0 : (uint16_t)entry.events | POLLERR | POLLHUP | POLLNVAL;
        entry.revents = (int16_t)events;
        ready += events != 0;
        if (write_fields(task, address, &entry, POLLFD_WIDTHS) < 0)
            return -EFAULT;
    }
    return call_timed_out(task, timeout) || ready ? ready : WAIT_INTERRUPTIBLE;
}

static int64_t select_files(struct task *task, const uint64_t *arguments, uint64_t timeout)
{
    static const uint32_t wanted_events[SET_COUNT] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    uint64_t sets[SET_COUNT][SET_WORDS] = {{0}};
    const uint64_t *addresses = &arguments[1];
    if ((int32_t)arguments[0] < 0)
        return -EINVAL;
    size_t count = smaller((uint32_t)arguments[0], MAX_DESCRIPTORS);
    size_t words = (count + SET_WORD_BITS - 1) / SET_WORD_BITS;
    int64_t ready = 0;
    for (size_t set = 0; set < SET_COUNT; set++) {
        uint64_t asked[SET_WORDS] = {0};
        if (addresses[set] && read_words(task, addresses[set], asked, words) < 0)
            return -EFAULT;
        for (size_t i = 0; i < count; i++) {
            uint64_t bit = asked[i / SET_WORD_BITS] & UINT64_C(1) << i % SET_WORD_BITS;
            struct open_file *file = descriptor_file(task, i);
            if (bit && !file)
                return -EBADF;
            if (bit && file_poll(file, task) & wanted_events[set]) {
                sets[set][i / SET_WORD_BITS] |= bit;
                ready++;
            }
        }
    }
    if (!call_timed_out(task, timeout) && !ready)
        return WAIT_INTERRUPTIBLE;
    for (size_t set = 0; set < SET_COUNT; set++)
        if (addresses[set] && write_words(task, addresses[set], sets[set], words) < 0)
            return -EFAULT;
    return ready;
}

static int32_t begin_wait(struct task *task, uint64_t time_address, enum time_unit unit,
                          uint64_t mask_address, uint64_t *timeout)
{
    *timeout = NEVER;
    int32_t result = time_address ? read_time(task, time_address, unit, timeout) : 0;
    return result < 0 ? result : signal_block_during_call(task, mask_address);
}

static int64_t end_wait(struct task *task, int64_t result, uint64_t time_address, enum time_unit unit)
{
    if (time_address && task->call.deadline_ns != NEVER)
        write_time(task, time_address, unit, call_time_left(task));
    return result;
}

SYSTEM_CALL_HANDLER(sys_poll)
{
    return poll_files(task, arguments[0], (uint32_t)arguments[1], milliseconds_argument(arguments[2]));
}

SYSTEM_CALL_HANDLER(sys_ppoll)
{
    uint64_t timeout;
    int32_t result = begin_wait(task, arguments[2], TIMESPEC, arguments[3], &timeout);
    return result < 0 ? result
                      : end_wait(task, poll_files(task, arguments[0], (uint32_t)arguments[1], timeout),
                                 arguments[2], TIMESPEC);
}

SYSTEM_CALL_HANDLER(sys_select)
{
    uint64_t timeout;
    int32_t result = begin_wait(task, arguments[4], TIMEVAL, 0, &timeout);
    return result < 0 ? result
                      : end_wait(task, select_files(task, arguments, timeout), arguments[4], TIMEVAL);
}

SYSTEM_CALL_HANDLER(sys_pselect6)
{
    uint64_t timeout;
    uint64_t mask_address = 0;
    if (arguments[5] && read_words(task, arguments[5], &mask_address, 1) < 0)
        return -EFAULT;
    int32_t result = begin_wait(task, arguments[4], TIMESPEC, mask_address, &timeout);
    return result < 0 ? result
                      : end_wait(task, select_files(task, arguments, timeout), arguments[4], TIMESPEC);
}

const struct call_entry poll_calls[] = {
    {"poll", sys_poll},         {"ppoll", sys_ppoll},       {"select", sys_select},
    {"_newselect", sys_select}, {"pselect6", sys_pselect6}, {0},
};
