// Copies values and structures to and from a guest, in its byte order and layout. Every address is checked:
// a bad one gives -EFAULT.
#pragma once

#include "sim/linux/system.h"

#include <sys/stat.h>

int32_t read_bytes(const struct task *task, uint64_t address, void *bytes, size_t size);
int32_t write_bytes(struct task *task, uint64_t address, const void *bytes, size_t size);
int32_t read_words(const struct task *task, uint64_t address, uint64_t *words, size_t count);
int32_t write_words(struct task *task, uint64_t address, const uint64_t *words, size_t count);
int32_t write_word(struct task *task, uint64_t address, uint64_t word);
int32_t read_int(const struct task *task, uint64_t address, int32_t *value);
int32_t write_int(struct task *task, uint64_t address, int32_t value);

// Returns the length, or -ENAMETOOLONG.
int32_t read_string(const struct task *task, uint64_t address, char *text, size_t size);

// For structures that are laid out as the host's. `widths` has a digit for each field, padding included.
#define FLOCK_WIDTHS "2248844"
#define POLLFD_WIDTHS "422"
#define WINSIZE_WIDTHS "2222"
#define STACK_WIDTHS "8448"
#define SIGEVENT_WIDTHS "8444"
#define SYSINFO_WIDTHS "88888888882248844"
#define STATX_WIDTHS "448444228888844844844844444488"
#define DIRENT_WIDTHS "8821"
int32_t read_fields(const struct task *task, uint64_t address, void *fields, const char *widths);
int32_t write_fields(struct task *task, uint64_t address, const void *fields, const char *widths);

// Turns host order into guest order, or back, and returns the size.
size_t convert_fields(const struct task *task, void *fields, const char *widths);

// A timespec or a timeval, as nanoseconds. One too long to hold is NEVER.
enum time_unit {
    TIMESPEC = 1,
    TIMEVAL = 1000
};
int32_t read_time(const struct task *task, uint64_t address, enum time_unit unit, uint64_t *ns);
int32_t write_time(struct task *task, uint64_t address, enum time_unit unit, uint64_t ns);

int32_t write_stat(struct task *task, uint64_t address, const struct stat *status);
int32_t write_statx(struct task *task, uint64_t address, const struct stat *status);
int32_t write_siginfo(struct task *task, uint64_t address, const struct signal_info *info);
int32_t read_epoll_event(const struct task *task, uint64_t address, uint32_t *events, uint64_t *data);
int32_t write_epoll_event(struct task *task, uint64_t array, size_t index, uint32_t events, uint64_t data);

int32_t open_flags_from_guest(const struct task *task, uint64_t flags);
int32_t open_flags_to_guest(const struct task *task, int32_t flags);

// The ioctl requests that are not passed to one kind of file alone.
enum request {
    REQUEST_CLOSE_ON_EXEC,
    REQUEST_KEEP_ON_EXEC,
    REQUEST_NONBLOCKING,
    REQUEST_READABLE_BYTES,
    REQUEST_GET_TERMIOS,
    REQUEST_SET_TERMIOS,
    REQUEST_DRAIN_AND_SET_TERMIOS,
    REQUEST_FLUSH_AND_SET_TERMIOS,
    REQUEST_GET_WINDOW,
    REQUEST_GET_GROUP,
    REQUEST_SET_GROUP,
    REQUEST_OTHER,
};
enum request request_from_guest(const struct task *task, uint32_t request);
