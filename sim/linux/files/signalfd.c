// signalfd: a file from which a task reads its own pending signals.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"
#include "sim/linux/tasks/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>

static struct signalfd_siginfo describe(const struct task *task, const struct signal_info *info)
{
    struct signalfd_siginfo record = {.ssi_signo = (uint32_t)info->number, .ssi_code = info->code};
    if (info->code == SI_TIMER) {
        record.ssi_tid = (uint32_t)info->sender;
        record.ssi_overrun = (uint32_t)info->detail;
    } else if (info->code <= 0 || info->number == SIGCHLD) {
        record.ssi_pid = (uint32_t)info->sender;
        record.ssi_uid = GUEST_USER;
        record.ssi_status = info->detail;
    } else {
        record.ssi_fd = info->detail;
        record.ssi_band = (uint32_t)info->value;
    }
    if (info->code < 0) { // sival_int is the first four bytes of sival_ptr, in either byte order
        uint64_t value = record.ssi_ptr = info->value;
        convert_fields(task, &value, "8");
        memcpy(&record.ssi_int, &value, sizeof record.ssi_int);
        convert_fields(task, &record.ssi_int, "4");
    }
    convert_fields(task, &record, "4444444444448");
    return record;
}

static int64_t signalfd_read(struct open_file *file, struct task *task, void *bytes, size_t size)
{
    struct signalfd_siginfo record;
    struct signal_info info;
    size_t done = 0;
    if (size < sizeof record)
        return -EINVAL;
    for (; size - done >= sizeof record && signal_take(task, *(uint64_t *)file->state, &info);
         done += sizeof record) {
        record = describe(task, &info);
        memcpy((uint8_t *)bytes + done, &record, sizeof record);
        file->changes++;
    }
    return done ? (int64_t)done : -EAGAIN;
}

static uint32_t signalfd_poll(struct open_file *file, struct task *task)
{
    return (task->pending.set | task->process->pending.set) & *(uint64_t *)file->state ? POLLIN : 0;
}

static const struct file_operations signalfd_operations = {
    .name = "anon_inode:[signalfd]", .read = signalfd_read, .poll = signalfd_poll, .close = file_free_state};

SYSTEM_CALL_HANDLER(sys_signalfd4)
{
    uint64_t set;
    int32_t flags = (int32_t)arguments[3];
    bool creates = (int32_t)arguments[0] == -1;
    if (arguments[2] != sizeof set || flags & ~(O_CLOEXEC | O_NONBLOCK))
        return -EINVAL;
    if (read_words(task, arguments[1], &set, 1) < 0)
        return -EFAULT;
    struct open_file *file =
        creates ? file_create(task->system, &signalfd_operations, O_RDWR | flags, allocate(1, sizeof set))
                : descriptor_file(task, arguments[0]);
    if (!file || file->operations != &signalfd_operations)
        return file ? -EINVAL : -EBADF;
    *(uint64_t *)file->state = set & ~UNBLOCKABLE_SIGNALS;
    return creates ? descriptor_install(task, file, 0, flags & O_CLOEXEC) : (int32_t)arguments[0];
}

CALL_AS(sys_signalfd, sys_signalfd4, arguments[0], arguments[1], arguments[2], 0)

const struct call_entry signalfd_calls[] = {{"signalfd4", sys_signalfd4}, {"signalfd", sys_signalfd}, {0}};
