// Pipes and FIFOs between guest tasks. The host never sees their data.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"

#include <fcntl.h>
#include <poll.h>

struct pipe {
    struct open_file **ends;
    size_t end_count;
    bool had_reader;
    bool had_writer;
    size_t start;
    size_t size;
    uint8_t bytes[PIPE_BYTES];
};

static bool reads(const struct open_file *file)
{
    return (file->flags & O_ACCMODE) != O_WRONLY;
}

static bool writes(const struct open_file *file)
{
    return (file->flags & O_ACCMODE) != O_RDONLY;
}

static bool has_end(const struct pipe *pipe, bool (*kind)(const struct open_file *))
{
    for (size_t i = 0; i < pipe->end_count; i++)
        if (kind(pipe->ends[i]))
            return true;
    return false;
}

static void notify_ends(const struct pipe *pipe, bool (*kind)(const struct open_file *), int32_t code)
{
    for (size_t i = 0; i < pipe->end_count; i++)
        if (kind(pipe->ends[i]))
            file_notify(pipe->ends[i], code);
}

static int64_t pipe_read(struct open_file *file, __attribute__((unused)) struct task *task, void *bytes,
                         size_t size)
{
    struct pipe *pipe = file->state;
    if (!pipe->size)
        return has_end(pipe, writes) ? -EAGAIN : 0;
    size = smaller(size, pipe->size);
    memcpy(bytes, pipe->bytes + pipe->start, size);
    pipe->start += size;
    pipe->size -= size;
    notify_ends(pipe, writes, POLL_OUT);
    return (int64_t)size;
}

static int64_t pipe_write(struct open_file *file, __attribute__((unused)) struct task *task,
                          const void *bytes, size_t size)
{
    struct pipe *pipe = file->state;
    size_t room = PIPE_BYTES - pipe->size;
    if (!has_end(pipe, reads))
        return -EPIPE;
    if (room < smaller(size, PIPE_BUF))
        return -EAGAIN;
    size = smaller(size, room);
    if (pipe->start + pipe->size + size > PIPE_BYTES) {
        memmove(pipe->bytes, pipe->bytes + pipe->start, pipe->size);
        pipe->start = 0;
    }
    memcpy(pipe->bytes + pipe->start + pipe->size, bytes, size);
    pipe->size += size;
    notify_ends(pipe, reads, POLL_IN);
    return (int64_t)size;
}

static int64_t pipe_ioctl(struct open_file *file, struct task *task, uint32_t request, uint64_t argument)
{
    const struct pipe *pipe = file->state;
    return request_from_guest(task, request) == REQUEST_READABLE_BYTES
               ? write_int(task, argument, (int32_t)pipe->size)
               : -ENOTTY;
}

static uint32_t pipe_poll(struct open_file *file, __attribute__((unused)) struct task *task)
{
    const struct pipe *pipe = file->state;
    uint32_t events = 0;
    if (reads(file))
        events |= (pipe->size ? POLLIN : 0) | (pipe->had_writer && !has_end(pipe, writes) ? POLLHUP : 0);
    if (writes(file))
        events |= (PIPE_BYTES - pipe->size >= PIPE_BUF ? POLLOUT : 0) | (has_end(pipe, reads) ? 0 : POLLERR);
    return events;
}

static void pipe_close(struct open_file *file)
{
    struct pipe *pipe = file->state;
    size_t index = 0;
    while (pipe->ends[index] != file)
        index++;
    pipe->ends[index] = pipe->ends[--pipe->end_count];
    notify_ends(pipe, writes(file) ? reads : writes, POLL_HUP);
    if (pipe->end_count)
        return;
    if (file->inode)
        file->inode->pipe = NULL;
    free(pipe->ends);
    free(pipe);
}

static const struct file_operations pipe_operations = {.name = "pipe:[0]",
                                                       .read = pipe_read,
                                                       .write = pipe_write,
                                                       .ioctl = pipe_ioctl,
                                                       .poll = pipe_poll,
                                                       .close = pipe_close};

static struct open_file *add_end(struct linux_system *system, struct pipe *pipe, int32_t flags)
{
    struct open_file *file = file_create(system, &pipe_operations, flags, pipe);
    file->type = S_IFIFO;
    pipe->ends = reallocate(pipe->ends, pipe->end_count + 1, sizeof(struct open_file *));
    pipe->ends[pipe->end_count++] = file;
    pipe->had_reader |= reads(file);
    pipe->had_writer |= writes(file);
    return file;
}

struct open_file *fifo_open(struct linux_system *system, struct inode *inode, int32_t flags)
{
    if (!inode->pipe)
        inode->pipe = allocate(1, sizeof *inode->pipe);
    struct open_file *file = add_end(system, inode->pipe, flags);
    file->inode = inode;
    return file;
}

bool fifo_has_peer(const struct open_file *file)
{
    const struct pipe *pipe = file->state;
    return file->operations != &pipe_operations || (pipe->had_reader && pipe->had_writer);
}

SYSTEM_CALL_HANDLER(sys_pipe2)
{
    int32_t flags = open_flags_from_guest(task, arguments[1]);
    if (flags & ~(O_CLOEXEC | O_NONBLOCK))
        return -EINVAL;
    struct pipe *pipe = allocate(1, sizeof *pipe);
    struct open_file *ends[] = {add_end(task->system, pipe, flags | O_RDONLY), NULL};
    ends[1] = add_end(task->system, pipe, flags | O_WRONLY);
    return descriptor_install_pair(task, ends, flags & O_CLOEXEC, arguments[0]);
}

CALL_AS(sys_pipe, sys_pipe2, arguments[0], 0)

const struct call_entry pipe_calls[] = {{"pipe2", sys_pipe2}, {"pipe", sys_pipe}, {0}};
