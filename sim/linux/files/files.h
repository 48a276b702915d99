// Open files, and the descriptors that name them. Flags are the host's O_* values.
#pragma once

#include "sim/linux/system.h"

#include <sys/stat.h>

enum {
    PIPE_BYTES = 65536
};

struct open_file;
struct mapping;

// Any but the name may be NULL. read and write return -EAGAIN if they cannot go on; their caller then waits
// if it should.
struct file_operations {
    const char *name; // shown in /proc/self/fd for a file that has no path
    int64_t (*read)(struct open_file *file, struct task *task, void *bytes, size_t size);
    int64_t (*write)(struct open_file *file, struct task *task, const void *bytes, size_t size);
    int64_t (*seek)(struct open_file *file, int64_t offset, int32_t whence);
    // The request is as the guest's ABI numbers it.
    int64_t (*ioctl)(struct open_file *file, struct task *task, uint32_t request, uint64_t argument);
    // Agrees to a mapping, whose pages then come from the file's `host` descriptor.
    int32_t (*map)(struct open_file *file, struct task *task, struct mapping *mapping);
    uint32_t (*poll)(struct open_file *file, struct task *task); // POLL* bits; NULL is always ready
    void (*close)(struct open_file *file);                       // the last descriptor or mapping has gone
};

// What is known of one host file, under a number that does not come from the host.
struct inode {
    dev_t host_device;
    ino_t host_number;
    uint64_t number;
    uint64_t written_ns; // the date at which a guest last wrote it, or 0
    bool padded;         // it ends inside a page of a shared mapping
    struct lock *locks;
    struct pipe *pipe; // of a FIFO
};

struct open_file {
    LIST_ENTRY(open_file) link; // in the system's open_files
    const struct file_operations *operations;
    struct linux_system *system;
    void *state;
    uint32_t references;
    uint64_t serial;
    int32_t flags;
    mode_t type;     // S_IF*
    int32_t host;    // a descriptor that is closed with the file, or -1
    char *path;      // canonical, as the guest sees it; or NULL
    char *host_path; // or NULL
    struct inode *inode;
    bool watched;     // an epoll has, or had, a watch on it
    uint64_t changes; // counts file_notify, for edge-triggered epoll
    struct {
        int32_t kind; // F_OWNER_*
        int32_t id;
        int32_t signal; // or 0 for plain SIGIO
        int32_t descriptor;
    } owner;
};

// The caller holds the one reference. These two accept NULL.
struct open_file *file_create(struct linux_system *system, const struct file_operations *operations,
                              int32_t flags, void *state);
void file_retain(struct open_file *file);
void file_release(struct open_file *file);

// Wakes whoever waits for the file and, under O_ASYNC, signals its owner. `code` is POLL_IN, POLL_HUP...
void file_notify(struct open_file *file, int32_t code);

uint32_t file_poll(struct open_file *file, struct task *task);
void file_free_state(struct open_file *file); // a close operation
int64_t file_read_host(struct open_file *file, struct task *task, void *bytes, size_t size);

// Takes over the caller's reference, even on failure. Returns the lowest free descriptor from `lowest` on.
int32_t descriptor_install(struct task *task, struct open_file *file, uint32_t lowest, bool close_on_exec);
struct open_file *descriptor_file(const struct task *task, uint64_t descriptor); // or NULL
void descriptor_close(struct process *process, uint32_t descriptor);

// Installs both or neither, and writes the two descriptors to `address`.
int32_t descriptor_install_pair(struct task *task, struct open_file *files[2], bool close_on_exec,
                                uint64_t address);

// read and write, or readv and writev, with their first three arguments.
int64_t transfer_buffer(struct task *task, const uint64_t *arguments, bool writes);
int64_t transfer_vector(struct task *task, const uint64_t *arguments, bool writes);

// Ends the watches on a file that is going away.
void epoll_forget(const struct open_file *file);

int32_t file_open(struct task *task, int32_t folder, const char *name, int32_t flags, mode_t mode,
                  struct open_file **file);
int32_t open_standard_files(struct task *task, const struct linux_options *options);
int32_t memory_file_create(struct linux_system *system, uint64_t size, struct open_file **file);
struct open_file *folder_open(struct linux_system *system, int32_t flags);
struct open_file *fifo_open(struct linux_system *system, struct inode *inode, int32_t flags);
bool fifo_has_peer(const struct open_file *file);
int64_t file_control_lock(struct task *task, struct open_file *file, int32_t command, uint64_t address);
void locks_release(struct inode *inode, const void *owner);
int64_t terminal_ioctl(struct open_file *file, struct task *task, uint32_t request, uint64_t argument);
void terminal_restore(struct linux_system *system);

struct stat simulated_status(mode_t mode, uint64_t number);
uint64_t path_number(const char *path); // an inode number for a file that the host does not have

struct inode *inode_of(struct linux_system *system, const struct stat *host_status);
void inode_written(struct linux_system *system, struct inode *inode);

// Gives a new file a new number, even if the host has reused one.
void inode_created(struct linux_system *system, int32_t host_folder, const char *host_path);
void inodes_free(struct linux_system *system);
