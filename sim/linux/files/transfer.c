// read, write and their kin.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"
#include "sim/linux/memory/space.h"
#include "sim/linux/tasks/signals.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 1 << 20,
    MAX_TRANSFER_BYTES = 0x7ffff000
};

struct piece {
    uint64_t address;
    uint64_t size;
};

struct transfer {
    struct open_file *file;
    bool writes;
    const struct piece *pieces;
    size_t piece_count;
    uint64_t size;
};

// Copies between `bytes` and the guest's pieces, from `skip` bytes into them.
static int32_t copy_pieces(struct task *task, const struct transfer *transfer, uint64_t skip, uint8_t *bytes,
                           size_t size)
{
    for (const struct piece *piece = transfer->pieces; size; piece++) {
        uint64_t skipped = smaller(skip, piece->size);
        size_t part = smaller(size, piece->size - skipped);
        if (transfer->writes ? read_bytes(task, piece->address + skipped, bytes, part)
                             : write_bytes(task, piece->address + skipped, bytes, part))
            return -EFAULT;
        skip -= skipped;
        bytes += part;
        size -= part;
    }
    return 0;
}

static int64_t move_chunk(struct task *task, const struct transfer *transfer, size_t size)
{
    struct open_file *file = transfer->file;
    uint8_t *bytes = reallocate(NULL, size, 1);
    int64_t result;
    if (transfer->writes) {
        result = copy_pieces(task, transfer, task->call.progress, bytes, size);
        if (result == 0)
            result = file->operations->write(file, task, bytes, size);
    } else {
        result = file->operations->read(file, task, bytes, size);
        if (result > 0 && copy_pieces(task, transfer, task->call.progress, bytes, (size_t)result) < 0)
            result = -EFAULT;
    }
    free(bytes);
    return result;
}

// What a transfer returns that has stopped with `result`.
static int64_t conclude(struct task *task, const struct open_file *file, int64_t result)
{
    uint64_t done = task->call.progress;
    bool waits = !(file->flags & O_NONBLOCK) && !(task->call.message_flags & MSG_DONTWAIT);
    if (result == -EPIPE && !(task->call.message_flags & MSG_NOSIGNAL))
        signal_send(task->system, task->process, task,
                    &(struct signal_info){.number = SIGPIPE, .sender = task->process->pid});
    if (result == -EAGAIN && waits && !(done && signal_is_deliverable(task)))
        return WAIT_RESTARTABLE;
    return done ? (int64_t)done : result;
}

static int64_t move_all(struct task *task, const struct transfer *transfer)
{
    uint64_t *done = &task->call.progress;
    int64_t result = 0;
    if (!transfer->size && transfer->writes && S_ISSOCK(transfer->file->type)) // a datagram may be empty
        result = transfer->file->operations->write(transfer->file, task, "", 0);
    while (*done < transfer->size) {
        size_t size = smaller(transfer->size - *done, CHUNK_BYTES);
        result = move_chunk(task, transfer, size);
        if (result <= 0)
            break;
        *done += (uint64_t)result;
        if (!transfer->writes && (size_t)result < size && !(task->call.message_flags & MSG_WAITALL))
            break;
    }
    return conclude(task, transfer->file, result);
}

// `offset` is where to act without moving the file's position, or NULL.
static int64_t move(struct task *task, uint64_t descriptor, struct transfer *transfer, const uint64_t *offset)
{
    if (!task->call.held)
        file_retain(task->call.held = descriptor_file(task, descriptor));
    struct open_file *file = transfer->file = task->call.held;
    if (!file || file->flags & O_PATH ||
        (file->flags & O_ACCMODE) == (transfer->writes ? O_RDONLY : O_WRONLY))
        return -EBADF;
    if (transfer->writes ? !file->operations->write : !file->operations->read)
        return S_ISDIR(file->type) ? -EISDIR : -EINVAL;
    for (size_t i = 0; i < transfer->piece_count; i++) {
        const struct piece *piece = &transfer->pieces[i];
        const struct mapping *first = space_find(task->process->space, piece->address);
        if (piece->size && (!is_user_range(piece->address, piece->size) || !first || !first->protection))
            return -EFAULT; // before any input is used up
        transfer->size = smaller(transfer->size + piece->size, MAX_TRANSFER_BYTES);
    }
    if (!offset)
        return move_all(task, transfer);
    if (!file->operations->seek)
        return -ESPIPE;
    int64_t position = file->operations->seek(file, 0, SEEK_CUR);
    int64_t result = file->operations->seek(file, (int64_t)*offset, SEEK_SET);
    if (result >= 0)
        result = move_all(task, transfer);
    file->operations->seek(file, position, SEEK_SET);
    return result;
}

static int64_t move_one(struct task *task, const uint64_t *arguments, bool writes, const uint64_t *offset)
{
    struct piece piece = {arguments[1], arguments[2]};
    return move(task, arguments[0], &(struct transfer){.writes = writes, .pieces = &piece, .piece_count = 1},
                offset);
}

static int64_t move_many(struct task *task, const uint64_t *arguments, bool writes, const uint64_t *offset)
{
    struct piece pieces[IOV_MAX];
    if (arguments[2] > IOV_MAX)
        return -EINVAL;
    if (read_words(task, arguments[1], (uint64_t *)pieces, 2 * arguments[2]) < 0)
        return -EFAULT;
    return move(task, arguments[0],
                &(struct transfer){.writes = writes, .pieces = pieces, .piece_count = arguments[2]}, offset);
}

int64_t transfer_buffer(struct task *task, const uint64_t *arguments, bool writes)
{
    return move_one(task, arguments, writes, NULL);
}

int64_t transfer_vector(struct task *task, const uint64_t *arguments, bool writes)
{
    return move_many(task, arguments, writes, NULL);
}

SYSTEM_CALL_HANDLER(sys_read)
{
    return move_one(task, arguments, false, NULL);
}

SYSTEM_CALL_HANDLER(sys_write)
{
    return move_one(task, arguments, true, NULL);
}

SYSTEM_CALL_HANDLER(sys_pread)
{
    return move_one(task, arguments, false, &arguments[3]);
}

SYSTEM_CALL_HANDLER(sys_pwrite)
{
    return move_one(task, arguments, true, &arguments[3]);
}

SYSTEM_CALL_HANDLER(sys_readv)
{
    return move_many(task, arguments, false, NULL);
}

SYSTEM_CALL_HANDLER(sys_writev)
{
    return move_many(task, arguments, true, NULL);
}

SYSTEM_CALL_HANDLER(sys_preadv)
{
    return move_many(task, arguments, false, &arguments[3]);
}

SYSTEM_CALL_HANDLER(sys_pwritev)
{
    return move_many(task, arguments, true, &arguments[3]);
}

// Returns how many bytes went, which may be fewer than there were.
static int64_t send_chunk(struct task *task, struct open_file *to, const struct open_file *from,
                          uint64_t offset, uint64_t size)
{
    uint8_t bytes[PIPE_BYTES];
    int64_t result = host_result(pread(from->host, bytes, smaller(size, sizeof bytes), (off_t)offset));
    return result > 0 ? to->operations->write(to, task, bytes, (size_t)result) : result;
}

// Like Linux, waits only until something has been sent.
SYSTEM_CALL_HANDLER(sys_sendfile)
{
    struct open_file *to = descriptor_file(task, arguments[0]);
    struct open_file *from = descriptor_file(task, arguments[1]);
    if (!to || !from || (to->flags & O_ACCMODE) == O_RDONLY || (from->flags & O_ACCMODE) == O_WRONLY)
        return -EBADF;
    if (!S_ISREG(from->type) || !to->operations->write || to->flags & O_APPEND)
        return -EINVAL;
    uint64_t offset = (uint64_t)lseek(from->host, 0, SEEK_CUR);
    if (arguments[2] && read_words(task, arguments[2], &offset, 1) < 0)
        return -EFAULT;
    uint64_t size = smaller(arguments[3], MAX_TRANSFER_BYTES);
    uint64_t *done = &task->call.progress;
    int64_t result = 0;
    while (*done < size && (result = send_chunk(task, to, from, offset + *done, size - *done)) > 0)
        *done += (uint64_t)result;
    if (!arguments[2])
        lseek(from->host, (off_t)(offset + *done), SEEK_SET);
    else if (write_word(task, arguments[2], offset + *done) < 0)
        return -EFAULT;
    return conclude(task, to, result == -EAGAIN && *done ? 0 : result);
}

SYSTEM_CALL_HANDLER(sys_lseek)
{
    struct open_file *file = descriptor_file(task, arguments[0]);
    if (!file)
        return -EBADF;
    return file->operations->seek ? file->operations->seek(file, (int64_t)arguments[1], (int32_t)arguments[2])
                                  : -ESPIPE;
}

// POWER's C library seeks with this, and splits the offset in two.
SYSTEM_CALL_HANDLER(sys_llseek)
{
    int64_t position =
        sys_lseek(task, (uint64_t[]){arguments[0], arguments[1] << 32 | arguments[2], arguments[4]});
    return position < 0 ? position : write_word(task, arguments[3], (uint64_t)position);
}

static int64_t check_resizable(const struct open_file *file)
{
    if (!file)
        return -EBADF;
    return S_ISREG(file->type) && (file->flags & O_ACCMODE) != O_RDONLY ? 0 : -EINVAL;
}

SYSTEM_CALL_HANDLER(sys_ftruncate)
{
    struct open_file *file = descriptor_file(task, arguments[0]);
    int64_t result = check_resizable(file);
    if (result < 0)
        return result;
    inode_written(task->system, file->inode);
    result = host_result(ftruncate(file->host, (off_t)arguments[1]));
    spaces_recheck_files(task->system);
    return result;
}

SYSTEM_CALL_HANDLER(sys_fallocate)
{
    struct open_file *file = descriptor_file(task, arguments[0]);
    int64_t result = arguments[1] ? -EOPNOTSUPP : check_resizable(file);
    if (result < 0)
        return result;
    result = -posix_fallocate(file->host, (off_t)arguments[2], (off_t)arguments[3]);
    spaces_recheck_files(task->system);
    return result;
}

// The simulated machine never loses power, and has no page cache to advise.
SYSTEM_CALL_HANDLER(check_descriptor)
{
    return descriptor_file(task, arguments[0]) ? 0 : -EBADF;
}

const struct call_entry transfer_calls[] = {
    {"read", sys_read},
    {"write", sys_write},
    {"pread64", sys_pread},
    {"pwrite64", sys_pwrite},
    {"readv", sys_readv},
    {"writev", sys_writev},
    {"preadv", sys_preadv},
    {"pwritev", sys_pwritev},
    {"sendfile", sys_sendfile},
    {"lseek", sys_lseek},
    {"_llseek", sys_llseek},
    {"ftruncate", sys_ftruncate},
    {"fallocate", sys_fallocate},
    {"fsync", check_descriptor},
    {"fdatasync", check_descriptor},
    {"syncfs", check_descriptor},
    {"fadvise64", check_descriptor},
    {"readahead", check_descriptor},
    {"sync", call_succeeds},
    {0},
};
