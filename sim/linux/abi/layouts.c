#include "sim/linux/abi/layouts.h"

#include "sim/linux/abi/abi.h"
#include "sim/linux/memory/space.h"

#include <byteswap.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

enum {
    MAX_STRUCTURE_BYTES = 256
};

int32_t read_bytes(const struct task *task, uint64_t address, void *bytes, size_t size)
{
    if (size == 0)
        return 0;
    return is_user_range(address, size) ? memory_read(task->process->space->memory, address, bytes, size)
                                        : -EFAULT;
}

int32_t write_bytes(struct task *task, uint64_t address, const void *bytes, size_t size)
{
    if (size == 0)
        return 0;
    return is_user_range(address, size) ? memory_write(task->process->space->memory, address, bytes, size)
                                        : -EFAULT;
}

int32_t read_words(const struct task *task, uint64_t address, uint64_t *words, size_t count)
{
    if (read_bytes(task, address, words, count * sizeof *words) < 0)
        return -EFAULT;
    for (size_t i = 0; task->system->abi->big_endian && i < count; i++)
        words[i] = bswap_64(words[i]);
    return 0;
}

int32_t write_words(struct task *task, uint64_t address, const uint64_t *words, size_t count)
{
    if (!task->system->abi->big_endian)
        return write_bytes(task, address, words, count * sizeof *words);
    for (size_t i = 0; i < count; i++) {
        uint64_t swapped = bswap_64(words[i]);
        if (write_bytes(task, address + i * sizeof swapped, &swapped, sizeof swapped) < 0)
            return -EFAULT;
    }
    return 0;
}

int32_t write_word(struct task *task, uint64_t address, uint64_t word)
{
    return write_words(task, address, &word, 1);
}

int32_t read_int(const struct task *task, uint64_t address, int32_t *value)
{
    return read_fields(task, address, value, "4");
}

int32_t write_int(struct task *task, uint64_t address, int32_t value)
{
    return write_fields(task, address, &value, "4");
}

int32_t read_string(const struct task *task, uint64_t address, char *text, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t part = smaller(size - done, PAGE_BYTES - (address + done) % PAGE_BYTES);
        if (read_bytes(task, address + done, text + done, part) < 0)
            return -EFAULT;
        if (memchr(text + done, 0, part))
            return (int32_t)strlen(text);
        done += part;
    }
    return -ENAMETOOLONG;
}

static size_t size_of_fields(const char *widths)
{
    size_t size = 0;
    for (; *widths; widths++)
        size += (size_t)(*widths - '0');
    return size;
}

size_t convert_fields(const struct task *task, void *fields, const char *widths)
{
    uint8_t *field = fields;
    for (const char *digit = widths; task->system->abi->big_endian && *digit; digit++) {
        size_t width = (size_t)(*digit - '0');
        for (size_t i = 0; i < width / 2; i++) {
            uint8_t low = field[i];
            field[i] = field[width - 1 - i];
            field[width - 1 - i] = low;
        }
        field += width;
    }
    return size_of_fields(widths);
}

int32_t read_fields(const struct task *task, uint64_t address, void *fields, const char *widths)
{
    if (read_bytes(task, address, fields, size_of_fields(widths)) < 0)
        return -EFAULT;
    convert_fields(task, fields, widths);
    return 0;
}

int32_t write_fields(struct task *task, uint64_t address, const void *fields, const char *widths)
{
    uint8_t copy[MAX_STRUCTURE_BYTES] = {0};
    memcpy(copy, fields, size_of_fields(widths));
    return write_bytes(task, address, copy, convert_fields(task, copy, widths));
}

int32_t read_time(const struct task *task, uint64_t address, enum time_unit unit, uint64_t *ns)
{
    uint64_t words[2];
    if (read_words(task, address, words, 2) < 0)
        return -EFAULT;
    if ((int64_t)words[0] < 0 || words[1] >= SECOND_NS / unit)
        return -EINVAL;
    *ns = words[0] >= INT64_MAX / SECOND_NS ? NEVER : words[0] * SECOND_NS + words[1] * unit;
    return 0;
}

int32_t write_time(struct task *task, uint64_t address, enum time_unit unit, uint64_t ns)
{
    return write_words(task, address, (uint64_t[]){ns / SECOND_NS, ns % SECOND_NS / unit}, 2);
}

// The two ISAs agree on the fields and their places.
int32_t write_stat(struct task *task, uint64_t address, const struct stat *status)
{
    return write_fields(task, address, status, "88844448888888888888");
}

int32_t write_statx(struct task *task, uint64_t address, const struct stat *status)
{
    struct statx_timestamp time = {.tv_sec = status->st_mtim.tv_sec,
                                   .tv_nsec = (uint32_t)status->st_mtim.tv_nsec};
    struct statx extended = {
        .stx_mask = STATX_BASIC_STATS,
        .stx_blksize = (uint32_t)status->st_blksize,
        .stx_nlink = (uint32_t)status->st_nlink,
        .stx_uid = status->st_uid,
        .stx_gid = status->st_gid,
        .stx_mode = (uint16_t)status->st_mode,
        .stx_ino = status->st_ino,
        .stx_size = (uint64_t)status->st_size,
        .stx_blocks = (uint64_t)status->st_blocks,
        .stx_atime = time,
        .stx_ctime = time,
        .stx_mtime = time,
        .stx_rdev_major = major(status->st_rdev),
        .stx_rdev_minor = minor(status->st_rdev),
        .stx_dev_major = major(status->st_dev),
        .stx_dev_minor = minor(status->st_dev),
    };
    convert_fields(task, &extended, STATX_WIDTHS);
    return write_bytes(task, address, &extended, sizeof extended);
}

int32_t write_siginfo(struct task *task, uint64_t address, const struct signal_info *info)
{
    siginfo_t full;
    memset(&full, 0, sizeof full);
    full.si_signo = info->number;
    full.si_code = info->code;
    const char *widths = "4444448";
    if (info->number == SIGCHLD && info->code > 0) {
        full.si_pid = info->sender;
        full.si_uid = GUEST_USER;
        full.si_status = info->detail;
        widths = "4444444";
    } else if (info->code > 0) { // si_addr and si_band share a place
        full.si_band = (int64_t)info->value;
        full.si_fd = info->detail;
        widths = "444484";
    } else {
        full.si_pid = info->sender;
        full.si_uid = info->code == SI_TIMER ? (uint32_t)info->detail : GUEST_USER;
        memcpy(&full.si_value, &info->value, sizeof info->value);
    }
    convert_fields(task, &full, widths);
    return write_bytes(task, address, &full, sizeof full);
}

// x86 packs the structure.
static uint64_t epoll_data_offset(const struct task *task)
{
    return task->system->abi->is_power ? sizeof(uint64_t) : sizeof(uint32_t);
}

int32_t read_epoll_event(const struct task *task, uint64_t address, uint32_t *events, uint64_t *data)
{
    if (read_fields(task, address, events, "4") < 0)
        return -EFAULT;
    return read_words(task, address + epoll_data_offset(task), data, 1);
}

int32_t write_epoll_event(struct task *task, uint64_t array, size_t index, uint32_t events, uint64_t data)
{
    uint64_t address = array + index * (epoll_data_offset(task) + sizeof data);
    if (write_fields(task, address, &events, "4") < 0)
        return -EFAULT;
    return write_word(task, address + epoll_data_offset(task), data);
}

enum {
    HOST_O_LARGEFILE = 0100000 // the C library calls it 0
};

static const struct {
    int32_t power;
    int32_t host;
} moved_open_flags[] = {
    {040000, O_DIRECTORY}, {0100000, O_NOFOLLOW}, {0200000, HOST_O_LARGEFILE}, {0400000, O_DIRECT}};

static int32_t move_open_flags(const struct task *task, int32_t flags, bool to_guest)
{
    if (!task->system->abi->is_power)
        return flags;
    int32_t moved = flags & ~(O_DIRECTORY | O_NOFOLLOW | HOST_O_LARGEFILE | O_DIRECT);
    for (size_t i = 0; i < LENGTH_OF(moved_open_flags); i++)
        if (flags & (to_guest ? moved_open_flags[i].host : moved_open_flags[i].power))
            moved |= to_guest ? moved_open_flags[i].power : moved_open_flags[i].host;
    return moved;
}

int32_t open_flags_from_guest(const struct task *task, uint64_t flags)
{
    return move_open_flags(task, (int32_t)flags, false);
}

int32_t open_flags_to_guest(const struct task *task, int32_t flags)
{
    return move_open_flags(task, flags, true);
}

enum request request_from_guest(const struct task *task, uint32_t request)
{
    static const struct {
        uint32_t power;
        uint32_t x86;
    } numbers[REQUEST_OTHER] = {
        [REQUEST_CLOSE_ON_EXEC] = {0x20006601, FIOCLEX},
        [REQUEST_KEEP_ON_EXEC] = {0x20006602, FIONCLEX},
        [REQUEST_NONBLOCKING] = {0x8004667e, FIONBIO},
        [REQUEST_READABLE_BYTES] = {0x4004667f, FIONREAD},
        [REQUEST_GET_TERMIOS] = {0x402c7413, TCGETS},
        [REQUEST_SET_TERMIOS] = {0x802c7414, TCSETS},
        [REQUEST_DRAIN_AND_SET_TERMIOS] = {0x802c7415, TCSETSW},
        [REQUEST_FLUSH_AND_SET_TERMIOS] = {0x802c7416, TCSETSF},
        [REQUEST_GET_WINDOW] = {0x40087468, TIOCGWINSZ},
        [REQUEST_GET_GROUP] = {0x40047477, TIOCGPGRP},
        [REQUEST_SET_GROUP] = {0x80047476, TIOCSPGRP},
    };
    enum request known = 0;
    while (known < REQUEST_OTHER &&
           request != (task->system->abi->is_power ? numbers[known].power : numbers[known].x86))
        known++;
    return known;
}
