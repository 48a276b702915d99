// A guest's requests to the host's terminal. Its settings are put back when the simulation stops.
#include "sim/linux/abi/abi.h"
#include "sim/linux/abi/layouts.h"
#include "sim/linux/files/files.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum {
    KERNEL_CHARACTERS = 19,
    POWER_38400_BAUD = 017,
    BAUD_RATE = 38400
};

enum mode {
    INPUT,
    OUTPUT,
    CONTROL,
    LOCAL,
    MODE_COUNT
};

// x86's is the start of the C library's struct termios.
struct power_termios {
    uint32_t modes[MODE_COUNT];
    uint8_t characters[KERNEL_CHARACTERS];
    uint8_t line;
    uint32_t speeds[2];
};
#define POWER_TERMIOS_WIDTHS "44441111111111111111111144"
#define X86_TERMIOS_BYTES (offsetof(struct termios, c_cc) + KERNEL_CHARACTERS)

struct terminal {
    int32_t host;
    struct termios original;
};

static const struct {
    enum mode mode;
    uint32_t power;
    uint32_t host;
} flags[] = {
    {INPUT, 0x1, IGNBRK},     {INPUT, 0x2, BRKINT},    {INPUT, 0x4, IGNPAR},      {INPUT, 0x8, PARMRK},
    {INPUT, 0x10, INPCK},     {INPUT, 0x20, ISTRIP},   {INPUT, 0x40, INLCR},      {INPUT, 0x80, IGNCR},
    {INPUT, 0x100, ICRNL},    {INPUT, 0x200, IXON},    {INPUT, 0x400, IXOFF},     {INPUT, 0x800, IXANY},
    {INPUT, 0x2000, IMAXBEL}, {INPUT, 0x4000, IUTF8},  {OUTPUT, 0x1, OPOST},      {OUTPUT, 0x2, ONLCR},
    {OUTPUT, 0x8, OCRNL},     {OUTPUT, 0x10, ONOCR},   {OUTPUT, 0x20, ONLRET},    {CONTROL, 0x100, CS6},
    {CONTROL, 0x200, CS7},    {CONTROL, 0x800, CREAD}, {CONTROL, 0x1000, PARENB}, {LOCAL, 0x1, ECHOKE},
    {LOCAL, 0x2, ECHOE},      {LOCAL, 0x4, ECHOK},     {LOCAL, 0x8, ECHO},        {LOCAL, 0x10, ECHONL},
    {LOCAL, 0x40, ECHOCTL},   {LOCAL, 0x80, ISIG},     {LOCAL, 0x100, ICANON},    {LOCAL, 0x400, IEXTEN},
};

// In POWER's order.
static const uint8_t characters[] = {VINTR, VQUIT,   VERASE,   VKILL, VEOF,   VMIN,  VEOL,   VTIME,   VEOL2,
                                     VSWTC, VWERASE, VREPRINT, VSUSP, VSTART, VSTOP, VLNEXT, VDISCARD};

static tcflag_t *host_mode(struct termios *host, enum mode mode)
{
    return (tcflag_t *[]){&host->c_iflag, &host->c_oflag, &host->c_cflag, &host->c_lflag}[mode];
}

static int32_t write_termios(struct task *task, uint64_t address, struct termios *host)
{
    struct power_termios power = {.modes[CONTROL] = POWER_38400_BAUD, .speeds = {BAUD_RATE, BAUD_RATE}};
    if (!task->system->abi->is_power)
        return write_bytes(task, address, host, X86_TERMIOS_BYTES);
    for (size_t i = 0; i < LENGTH_OF(flags); i++)
        if (*host_mode(host, flags[i].mode) & flags[i].host)
            power.modes[flags[i].mode] |= flags[i].power;
    for (size_t i = 0; i < LENGTH_OF(characters); i++)
        power.characters[i] = host->c_cc[characters[i]];
    return write_fields(task, address, &power, POWER_TERMIOS_WIDTHS);
}

static int32_t read_termios(struct task *task, uint64_t address, struct termios *host)
{
    struct power_termios power;
    if (!task->system->abi->is_power)
        return read_bytes(task, address, host, X86_TERMIOS_BYTES);
    if (read_fields(task, address, &power, POWER_TERMIOS_WIDTHS) < 0)
        return -EFAULT;
    for (size_t i = 0; i < LENGTH_OF(flags); i++) {
        tcflag_t *mode = host_mode(host, flags[i].mode);
        *mode = power.modes[flags[i].mode] & flags[i].power ? *mode | flags[i].host : *mode & ~flags[i].host;
    }
    for (size_t i = 0; i < LENGTH_OF(characters); i++)
        host->c_cc[characters[i]] = power.characters[i];
    return 0;
}

static int64_t set_termios(struct open_file *file, struct task *task, int32_t when, uint64_t address,
                           struct termios *settings)
{
    if (!task->system->terminal) {
        task->system->terminal = allocate(1, sizeof(struct terminal));
        *task->system->terminal = (struct terminal){fcntl(file->host, F_DUPFD_CLOEXEC, 0), *settings};
    }
    return read_termios(task, address, settings) < 0 ? -EFAULT
                                                     : host_result(tcsetattr(file->host, when, settings));
}

void terminal_restore(struct linux_system *system)
{
    if (!system->terminal)
        return;
    tcsetattr(system->terminal->host, TCSANOW, &system->terminal->original);
    close(system->terminal->host);
    free(system->terminal);
}

int64_t terminal_ioctl(struct open_file *file, struct task *task, uint32_t request, uint64_t argument)
{
    struct termios settings = {0};
    struct winsize window = {0};
    int32_t count = 0;
    if (tcgetattr(file->host, &settings) < 0)
        return -errno;
    switch (request_from_guest(task, request)) {
    case REQUEST_GET_TERMIOS:
        return write_termios(task, argument, &settings);
    case REQUEST_SET_TERMIOS:
        return set_termios(file, task, TCSANOW, argument, &settings);
    case REQUEST_DRAIN_AND_SET_TERMIOS:
        return set_termios(file, task, TCSADRAIN, argument, &settings);
    case REQUEST_FLUSH_AND_SET_TERMIOS:
        return set_termios(file, task, TCSAFLUSH, argument, &settings);
    case REQUEST_GET_WINDOW:
        ioctl(file->host, TIOCGWINSZ, &window);
        return write_fields(task, argument, &window, WINSIZE_WIDTHS);
    case REQUEST_READABLE_BYTES:
        ioctl(file->host, FIONREAD, &count);
        return write_int(task, argument, count);
    case REQUEST_GET_GROUP:
        return write_int(task, argument, task->system->foreground_group);
    case REQUEST_SET_GROUP:
        return read_int(task, argument, &task->system->foreground_group);
    default:
        return -ENOTTY;
    }
}
