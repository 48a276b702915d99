// Advisory file locks, held among the guest's tasks only. A lock's owner is a process or an open file.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

struct lock {
    struct lock *next;
    const void *owner;
    int32_t pid;
    int32_t type;
    uint64_t start;
    uint64_t end;
};

// flock's locks never meet fcntl's, so they take a byte that no range reaches.
#define RANGES_END ((uint64_t)INT64_MAX)
#define FLOCK_BYTE (RANGES_END + 1)

static void add_lock(struct inode *inode, struct lock lock)
{
    lock.next = inode->locks;
    inode->locks = allocate(1, sizeof lock);
    *inode->locks = lock;
}

static void unlock(struct inode *inode, const void *owner, uint64_t start, uint64_t end)
{
    struct lock *list = inode->locks;
    inode->locks = NULL;
    while (list) {
        struct lock lock = *list;
        free(list);
        list = lock.next;
        if (lock.owner != owner || lock.end <= start || lock.start >= end) {
            add_lock(inode, lock);
            continue;
        }
        if (lock.start < start)
            add_lock(inode, (struct lock){NULL, owner, lock.pid, lock.type, lock.start, start});
        if (lock.end > end)
            add_lock(inode, (struct lock){NULL, owner, lock.pid, lock.type, end, lock.end});
    }
}

void locks_release(struct inode *inode, const void *owner)
{
    if (inode)
        unlock(inode, owner, 0, NEVER);
}

static const struct lock *find_conflict(const struct inode *inode, const struct lock *wanted)
{
    for (const struct lock *lock = inode->locks; lock && wanted->type != F_UNLCK; lock = lock->next)
        if (lock->owner != wanted->owner && lock->start < wanted->end && wanted->start < lock->end &&
            (lock->type == F_WRLCK || wanted->type == F_WRLCK))
            return lock;
    return NULL;
}

static int64_t take_lock(struct inode *inode, const struct lock *wanted, bool waits)
{
    if (find_conflict(inode, wanted))
        return waits ? WAIT_RESTARTABLE : -EAGAIN;
    unlock(inode, wanted->owner, wanted->start, wanted->end);
    if (wanted->type != F_UNLCK)
        add_lock(inode, *wanted);
    return 0;
}

static int32_t read_range(const struct open_file *file, const struct flock *request, struct lock *lock)
{
    struct stat status = {0};
    uint64_t base = 0;
    if (request->l_whence == SEEK_CUR)
        base = (uint64_t)lseek(file->host, 0, SEEK_CUR);
    else if (request->l_whence == SEEK_END && fstat(file->host, &status) == 0)
        base = (uint64_t)status.st_size;
    base += (uint64_t)request->l_start;
    lock->start = request->l_len < 0 ? base + (uint64_t)request->l_len : base;
    lock->end = request->l_len < 0 ? base : base + (uint64_t)request->l_len;
    lock->end = request->l_len ? lock->end : RANGES_END;
    lock->type = request->l_type;
    return lock->start < lock->end && lock->end <= RANGES_END && (uint32_t)lock->type <= F_UNLCK ? 0
                                                                                                 : -EINVAL;
}

int64_t file_control_lock(struct task *task, struct open_file *file, int32_t command, uint64_t address)
{
    bool of_file = command >= F_OFD_GETLK && command <= F_OFD_SETLKW;
    struct lock wanted = {.owner = of_file ? (void *)file : (void *)task->process,
                          .pid = of_file ? -1 : task->process->pid};
    struct flock request;
    if ((!of_file && (command < F_GETLK || command > F_SETLKW)) || !file->inode)
        return -EINVAL;
    if (read_fields(task, address, &request, FLOCK_WIDTHS) < 0)
        return -EFAULT;
    if (read_range(file, &request, &wanted) < 0)
        return -EINVAL;
    if (command != F_GETLK && command != F_OFD_GETLK)
        return take_lock(file->inode, &wanted, command == F_SETLKW || command == F_OFD_SETLKW);
    const struct lock *held = find_conflict(file->inode, &wanted);
    request.l_type = (int16_t)(held ? held->type : F_UNLCK);
    if (held) {
        request.l_whence = SEEK_SET;
        request.l_start = (off_t)held->start;
        request.l_len = held->end == RANGES_END ? 0 : (off_t)(held->end - held->start);
        request.l_pid = held->pid;
    }
    return write_fields(task, address, &request, FLOCK_WIDTHS);
}

SYSTEM_CALL_HANDLER(sys_flock)
{
    struct open_file *file = descriptor_file(task, arguments[0]);
    struct lock wanted = {.owner = file, .type = F_UNLCK, .start = FLOCK_BYTE, .end = FLOCK_BYTE + 1};
    if (!file)
        return -EBADF;
    if (!file->inode)
        return -EINVAL;
    if (!(arguments[1] & LOCK_UN))
        wanted.type = arguments[1] & LOCK_EX ? F_WRLCK : F_RDLCK;
    return take_lock(file->inode, &wanted, !(arguments[1] & LOCK_NB));
}

const struct call_entry lock_calls[] = {{"flock", sys_flock}, {0}};
