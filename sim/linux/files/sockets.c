// Pairs of local sockets between guest tasks. The host never sees their data, and no other socket is given.
#include "sim/linux/abi/calls.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

enum {
    BUFFER_BYTES = 212992, // Linux's default SO_SNDBUF
    MESSAGE_OVERHEAD = 64, // so that empty messages fill it too
};

struct message {
    STAILQ_ENTRY(message) link;
    size_t start, end;
    uint8_t bytes[];
};

struct socket {
    int32_t type;
    struct open_file *peer; // or NULL
    bool receives, sends;   // until a shutdown at either end
    STAILQ_HEAD(, message) inbox;
    size_t inbox_bytes;
    size_t inbox_count;
};

static struct socket *peer_of(const struct socket *socket)
{
    return socket->peer ? socket->peer->state : NULL;
}

static size_t room_in(const struct socket *socket)
{
    return BUFFER_BYTES - smaller(BUFFER_BYTES, socket->inbox_bytes + socket->inbox_count * MESSAGE_OVERHEAD);
}

static void consume(struct socket *socket, size_t size)
{
    struct message *first = STAILQ_FIRST(&socket->inbox);
    first->start += size;
    socket->inbox_bytes -= size;
    if (first->start < first->end)
        return;
    STAILQ_REMOVE_HEAD(&socket->inbox, link);
    socket->inbox_count--;
    free(first);
}

static int64_t socket_read(struct open_file *file, struct task *task, void *bytes, size_t size)
{
    struct socket *socket = file->state;
    struct message *message = STAILQ_FIRST(&socket->inbox);
    size_t done = 0;
    if (!message)
        return socket->receives ? -EAGAIN : 0;
    do {
        struct message *next = STAILQ_NEXT(message, link);
        size_t whole = message->end - message->start;
        size_t part = smaller(size - done, whole);
        memcpy((uint8_t *)bytes + done, message->bytes + message->start, part);
        done += part;
        task->call.message_size = socket->type == SOCK_STREAM ? 0 : whole;
        if (!(task->call.message_flags & MSG_PEEK))
            consume(socket, socket->type == SOCK_STREAM ? part : whole);
        message = next;
    } while (socket->type == SOCK_STREAM && message && done < size);
    if (socket->peer)
        file_notify(socket->peer, POLL_OUT);
    return (int64_t)done;
}

static int64_t socket_write(struct open_file *file, __attribute__((unused)) struct task *task,
                            const void *bytes, size_t size)
{
    const struct socket *socket = file->state;
    struct socket *peer = peer_of(socket);
    if (socket->type != SOCK_STREAM && size > BUFFER_BYTES)
        return -EMSGSIZE;
    if (!socket->sends || !peer || !peer->receives)
        return socket->sends && !peer ? -ECONNREFUSED : -EPIPE;
    if (socket->type == SOCK_STREAM && !size)
        return 0;
    if (!room_in(peer))
        return -EAGAIN;
    if (socket->type == SOCK_STREAM)
        size = smaller(size, room_in(peer));
    struct message *message = allocate(1, sizeof *message + size);
    message->end = size;
    memcpy(message->bytes, bytes, size);
    STAILQ_INSERT_TAIL(&peer->inbox, message, link);
    peer->inbox_bytes += size;
    peer->inbox_count++;
    file_notify(socket->peer, POLL_IN);
    return (int64_t)size;
}

static uint32_t socket_poll(struct open_file *file, __attribute__((unused)) struct task *task)
{
    const struct socket *socket = file->state;
    return (socket->inbox_count ? POLLIN : 0) | (socket->receives ? 0 : POLLIN | POLLRDHUP) |
           (socket->receives || socket->sends ? 0 : POLLHUP) |
           (!socket->peer || room_in(peer_of(socket)) ? POLLOUT : 0);
}

static int64_t socket_ioctl(struct open_file *file, struct task *task, uint32_t request, uint64_t argument)
{
    const struct socket *socket = file->state;
    const struct message *first = STAILQ_FIRST(&socket->inbox);
    if (request_from_guest(task, request) != REQUEST_READABLE_BYTES)
        return -ENOTTY;
    return write_int(task, argument,
                     (int32_t)(socket->type == SOCK_DGRAM && first ? first->end : socket->inbox_bytes));
}

// A datagram socket is not told what its peer does.
static void shut_down(struct socket *socket, int32_t how)
{
    struct socket *peer = socket->type == SOCK_DGRAM ? NULL : peer_of(socket);
    socket->receives &= how == SHUT_WR;
    socket->sends &= how == SHUT_RD;
    if (!peer)
        return;
    peer->sends &= how == SHUT_WR;
    peer->receives &= how == SHUT_RD;
    file_notify(socket->peer, POLL_HUP);
}

static void socket_close(struct open_file *file)
{
    struct socket *socket = file->state;
    shut_down(socket, SHUT_RDWR);
    if (socket->peer)
        peer_of(socket)->peer = NULL;
    for (struct message *message = STAILQ_FIRST(&socket->inbox), *next; message; message = next) {
        next = STAILQ_NEXT(message, link);
        free(message);
    }
    free(socket);
}

static const struct file_operations socket_operations = {.name = "socket:[0]",
                                                         .read = socket_read,
                                                         .write = socket_write,
                                                         .ioctl = socket_ioctl,
                                                         .poll = socket_poll,
                                                         .close = socket_close};

SYSTEM_CALL_HANDLER(refuse_socket)
{
    // Silent for local sockets, which glibc tries whenever it looks up a user.
    if (strcmp(call_name(task), "socket") != 0 || arguments[0] != AF_UNIX)
        warn_once(task->system, "the program asked for a socket, and got EACCES: sockets are not simulated");
    return -EACCES;
}

SYSTEM_CALL_HANDLER(sys_socketpair)
{
    int32_t flags = (int32_t)arguments[1] & (SOCK_CLOEXEC | SOCK_NONBLOCK);
    int32_t type = (int32_t)arguments[1] & ~flags;
    if ((int32_t)arguments[0] != AF_UNIX)
        return refuse_socket(task, arguments);
    if (type != SOCK_STREAM && type != SOCK_DGRAM && type != SOCK_SEQPACKET)
        return -ESOCKTNOSUPPORT;
    struct open_file *ends[2];
    for (size_t i = 0; i < 2; i++) {
        ends[i] =
            file_create(task->system, &socket_operations, O_RDWR | flags, allocate(1, sizeof(struct socket)));
        ends[i]->type = S_IFSOCK;
    }
    for (size_t i = 0; i < 2; i++) {
        struct socket *socket = ends[i]->state;
        *socket = (struct socket){.type = type, .peer = ends[!i], .receives = true, .sends = true};
        STAILQ_INIT(&socket->inbox);
    }
    return descriptor_install_pair(task, ends, flags & SOCK_CLOEXEC, arguments[3]);
}

static int32_t find_socket(const struct task *task, uint64_t descriptor, struct socket **socket)
{
    const struct open_file *file = task->call.held ? task->call.held : descriptor_file(task, descriptor);
    if (!file || file->operations != &socket_operations)
        return file ? -ENOTSOCK : -EBADF;
    *socket = file->state;
    return 0;
}

static int64_t refuse_feature(struct task *task, const char *feature)
{
    warn_once(task->system, "%s: %s is not simulated; the program gets EOPNOTSUPP", call_name(task), feature);
    return -EOPNOTSUPP;
}

static int64_t move(struct task *task, const uint64_t *arguments, uint64_t flags, bool writes,
                    int64_t (*transfer)(struct task *task, const uint64_t *arguments, bool writes))
{
    struct socket *socket;
    int64_t result = find_socket(task, arguments[0], &socket);
    if (result < 0)
        return result;
    if (flags & MSG_OOB)
        return refuse_feature(task, "MSG_OOB");
    bool fills = socket->type == SOCK_STREAM && !(flags & MSG_PEEK);
    task->call.message_flags = (int32_t)flags & ~(fills ? 0 : MSG_WAITALL);
    result = transfer(task, arguments, writes);
    return result >= 0 && flags & MSG_TRUNC && task->call.message_size ? (int64_t)task->call.message_size
                                                                       : result;
}

SYSTEM_CALL_HANDLER(sys_send)
{
    return move(task, arguments, arguments[3], true, transfer_buffer);
}

SYSTEM_CALL_HANDLER(sys_recv)
{
    return move(task, arguments, arguments[3], false, transfer_buffer);
}

SYSTEM_CALL_HANDLER(sys_sendto)
{
    return arguments[4] && (uint32_t)arguments[5] ? refuse_feature(task, "an address")
                                                  : sys_send(task, arguments);
}

// The peer has no name.
SYSTEM_CALL_HANDLER(sys_recvfrom)
{
    int64_t result = sys_recv(task, arguments);
    return result >= 0 && arguments[4] && write_int(task, arguments[5], 0) < 0 ? -EFAULT : result;
}

// The kernel's struct user_msghdr.
struct header {
    uint64_t name;
    int32_t name_size, padding;
    uint64_t pieces, piece_count;
    uint64_t control, control_size;
    int32_t flags;
};

#define HEADER_WIDTHS "84488884"

SYSTEM_CALL_HANDLER(sys_sendmsg)
{
    struct header header;
    if (read_fields(task, arguments[1], &header, HEADER_WIDTHS) < 0)
        return -EFAULT;
    if (header.control_size || (header.name && header.name_size))
        return refuse_feature(task, header.control_size ? "ancillary data" : "an address");
    return move(task, (uint64_t[]){arguments[0], header.pieces, header.piece_count}, arguments[2], true,
                transfer_vector);
}

SYSTEM_CALL_HANDLER(sys_recvmsg)
{
    struct header header;
    if (read_fields(task, arguments[1], &header, HEADER_WIDTHS) < 0)
        return -EFAULT;
    int64_t result = move(task, (uint64_t[]){arguments[0], header.pieces, header.piece_count}, arguments[2],
                          false, transfer_vector);
    header.name_size = 0;
    header.control_size = 0;
    header.flags = task->call.message_size > task->call.progress ? MSG_TRUNC : 0;
    return result >= 0 && write_fields(task, arguments[1], &header, HEADER_WIDTHS) < 0 ? -EFAULT : result;
}

SYSTEM_CALL_HANDLER(sys_shutdown)
{
    struct socket *socket;
    int32_t result = find_socket(task, arguments[0], &socket);
    if (result < 0 || (uint32_t)arguments[1] > SHUT_RDWR)
        return result < 0 ? result : -EINVAL;
    shut_down(socket, (int32_t)arguments[1]);
    file_notify(descriptor_file(task, arguments[0]), POLL_HUP);
    return 0;
}

// Writes as much of a value as the length at `size_address` has room for.
static int32_t write_sized(struct task *task, uint64_t address, uint64_t size_address, void *value,
                           const char *widths)
{
    int32_t room;
    size_t size = convert_fields(task, value, widths);
    bool failed = read_int(task, size_address, &room) ||
                  write_bytes(task, address, value, smaller((uint32_t)room, size)) ||
                  write_int(task, size_address, (int32_t)size);
    return failed ? -EFAULT : 0;
}

SYSTEM_CALL_HANDLER(sys_getsockname)
{
    struct socket *socket;
    int32_t result = find_socket(task, arguments[0], &socket);
    return result < 0 ? result : write_sized(task, arguments[1], arguments[2], &(uint16_t){AF_UNIX}, "2");
}

SYSTEM_CALL_HANDLER(sys_getsockopt)
{
    struct socket *socket;
    int32_t result = find_socket(task, arguments[0], &socket);
    if (result < 0)
        return result;
    const int32_t values[][2] = {
        {SO_TYPE, socket->type}, {SO_DOMAIN, AF_UNIX},      {SO_PROTOCOL, 0},         {SO_ERROR, 0},
        {SO_ACCEPTCONN, 0},      {SO_SNDBUF, BUFFER_BYTES}, {SO_RCVBUF, BUFFER_BYTES}};
    for (size_t i = 0; (int32_t)arguments[1] == SOL_SOCKET && i < LENGTH_OF(values); i++)
        if (values[i][0] == (int32_t)arguments[2])
            return write_sized(task, arguments[3], arguments[4], &(int32_t){values[i][1]}, "4");
    return refuse_feature(task, "this option");
}

// A buffer's size is only a wish, on Linux too.
SYSTEM_CALL_HANDLER(sys_setsockopt)
{
    struct socket *socket;
    int32_t option = (int32_t)arguments[2];
    int32_t result = find_socket(task, arguments[0], &socket);
    if (result < 0 || ((int32_t)arguments[1] == SOL_SOCKET && (option == SO_SNDBUF || option == SO_RCVBUF)))
        return result;
    return refuse_feature(task, "this option");
}

const struct call_entry socket_calls[] = {
    {"socket", refuse_socket},
    {"socketcall", refuse_socket},
    {"socketpair", sys_socketpair},
    {"send", sys_send},
    {"recv", sys_recv},
    {"sendto", sys_sendto},
    {"recvfrom", sys_recvfrom},
    {"sendmsg", sys_sendmsg},
    {"recvmsg", sys_recvmsg},
    {"shutdown", sys_shutdown},
    {"getsockname", sys_getsockname},
    {"getpeername", sys_getsockname},
    {"getsockopt", sys_getsockopt},
    {"setsockopt", sys_setsockopt},
    {0},
};
