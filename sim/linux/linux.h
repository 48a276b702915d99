// The Linux that a guest program sees: processes, threads, memory, files and signals.
// It has no clock and runs no instructions; the machine does both, and calls in here.
#pragma once

#include "isa/executor.h"

struct linux_system;

// Where a POWER signal handler returns to: the kernel's sigtramp_rt64, in "[vdso]".
#define LINUX_SIGNAL_TRAMPOLINE UINT64_C(0x7ffff8000604)
#define LINUX_VDSO_NAME "[vdso]"
#define LINUX_TIME_BASE_HZ UINT64_C(512000000) // on POWER

struct linux_task_id {
    int32_t pid;
    int32_t tid;
};

struct linux_mapping {
    uint64_t address;
    uint64_t size;
    uint64_t offset;
    uint32_t protection;
    uint32_t flags;   // MAP_PRIVATE or MAP_SHARED
    const char *name; // absolute host path of the file, or "//anon", "[heap]", "[stack]", "[vdso]"
    bool is_file;
    const char *recorded_name; // for perf.data: the same, but in a jail the guest's path
    const char *resource;      // for resource_path(): a copy of code that is in no file, or NULL
};

enum linux_file_use {
    LINUX_FILE_LOOKED_UP, // whether or not it exists
    LINUX_FILE_READ,      // opened with its contents at hand
    LINUX_FILE_WRITTEN,
};

// What the machine supplies and is told. All but now_ns may be NULL.
struct linux_hooks {
    void *context;
    uint64_t (*now_ns)(void *context); // since boot
    // The process has a new, empty address space; `mapped` follows for each part of the program.
    void (*executed)(void *context, struct linux_task_id task, const char *name);
    // A thread that is about to be `executed` has taken its process's id as its own.
    void (*renumbered)(void *context, struct linux_task_id task, int32_t old_tid);
    void (*renamed)(void *context, struct linux_task_id task, const char *name);
    // Also called when mprotect makes a range executable.
    void (*mapped)(void *context, struct linux_task_id task, const struct linux_mapping *mapping);
    void (*forked)(void *context, struct linux_task_id parent, struct linux_task_id child);
    void (*exited)(void *context, struct linux_task_id task);
    // A tid of 0 is nobody: before the first task, after an exit, or while all sleep.
    void (*switched)(void *context, struct linux_task_id previous, struct linux_task_id next);
    // A handler is about to run, and will return to `return_address`; or sigreturn has ended one.
    void (*signal_entered)(void *context, struct linux_task_id task, uint64_t return_address);
    void (*signal_returned)(void *context, struct linux_task_id task);
    void (*used_file)(void *context, const char *host_path, enum linux_file_use use);
};

struct task;

// A host folder that stands for the guest's root. Of the host's other files it sees only a few devices.
struct linux_jail {
    const char *root;
    const char *start;      // the guest's name for the current folder
    int32_t output, errors; // descriptors, in place of pmusim's own
    // May supply a file that the guest could not open, and then returns true. `name` starts with "/".
    bool (*missing)(void *context, struct task *task, const char *name); // may be NULL
    void *context;
    const char *sysroot; // for path_find_outside_jail(); NULL for the ISA's default
};

enum {
    LINUX_MAX_CPUS = 8
};

enum linux_cache {
    LINUX_L1D,
    LINUX_L1I,
    LINUX_L2,
    LINUX_L3, // the only one that the CPUs share
    LINUX_CACHES
};

// The processors, as a program is told of them. They are the cores of one chip.
struct linux_cpus {
    uint32_t count;     // 1 to LINUX_MAX_CPUS
    uint64_t frequency; // Hz
    uint64_t line_size;
    uint64_t page_size; // what a TLB entry maps; Linux's pages are as near to that as the ISA allows
    struct {
        uint64_t size, ways; // a size of 0 for no cache
    } caches[LINUX_CACHES];
};

struct linux_options {
    const struct linux_jail *jail;  // or NULL
    const char *const *arguments;   // ends with NULL; the first is the program
    const char *const *environment; // NAME=VALUE, ends with NULL; added to the fixed environment; or NULL
    const char *sysroot;            // NULL for the ISA's default
    const char *standard_input;     // NULL to keep pmusim's own, or in a jail for none
    bool output_to_error;           // the guest's standard output goes to standard error, as `-o -` needs
    uint64_t seed;
    struct x86_processor x86;
    const char *platform; // AT_PLATFORM on POWER, such as "power8"
    uint32_t pvr;
    uint64_t fault_size; // for memory_set_fault_size()
    struct linux_cpus cpus;
    const char *release; // for uname
};

enum linux_state {
    LINUX_RUNNING,
    LINUX_IDLE,     // this CPU has nothing to run until linux_next_timer_ns
    LINUX_FINISHED, // the first process has ended, and no other can go on
    LINUX_FAILED,   // see failure(): a deadlock, for one
};

struct linux_ending {
    int32_t status; // the exit status, or 128 + signal
    int32_t signal; // or 0
    bool faulted;   // the signal came from linux_fault; then the rest is set
    uint64_t pc;
    uint64_t fault_address;
};

// Says which ISA a program is for, or fails with the reason that it cannot be run.
int32_t linux_identify_program(const char *path, enum isa *isa);

// Loads the program. Call linux_schedule before running it.
struct linux_system *linux_start(const struct linux_options *options, const struct linux_hooks *hooks);
void linux_stop(struct linux_system *system);

// Call on every way back to user code. Fires timers, switches task if the current one cannot go on or if
// `preempt` and another can, and delivers signals. Cheap when there is nothing to do.
enum linux_state linux_schedule(struct linux_system *system, bool preempt);

// When a CPU must next call linux_schedule, for a timer or because another has work for it; or UINT64_MAX.
uint64_t linux_next_timer_ns(const struct linux_system *system, uint32_t cpu);

// All other calls are about one CPU, at first number 0. To change it, leave while now_ns still gives that
// one's time, and then enter. In between, the task's registers are put aside, and every record must be final.
void linux_leave_cpu(struct linux_system *system);
void linux_enter_cpu(struct linux_system *system, uint32_t cpu, bool keeps_reservation);

// POWER's scv returns an error as a negative number, where sc sets a bit of the CR. Call this at either.
void linux_note_call_instruction(struct linux_system *system, bool is_scv);

// From the seeded stream that getrandom reads.
uint64_t linux_random(struct linux_system *system);

// Holds the running task's registers. NULL after an exit.
struct executor *linux_current_executor(const struct linux_system *system);

// Performs the system call in the current task's registers, whose PC is already past the instruction.
void linux_system_call(struct linux_system *system);

// The instruction at the current task's PC raised this signal, perhaps by a store to `address`.
void linux_fault(struct linux_system *system, int32_t signal, int32_t code, uint64_t address, bool store);

// Says whether the time from now on is the kernel's or the program's.
void linux_set_in_kernel(struct linux_system *system, bool in_kernel);

struct linux_ending linux_ending(const struct linux_system *system);

// While they are protected, a call that would make, write, change or remove a file of the host's fails.
void linux_protect_files(struct linux_system *system, bool protect);
bool linux_has_refused_a_change(const struct linux_system *system);

// What the perf core adds to this Linux; any member may be NULL. Its calls reach guest memory through
// abi/layouts.h, make descriptors with files/files.h, and return a value or a negative errno.
struct linux_extension {
    void *context;
    int64_t (*perf_event_open)(void *context, struct task *task, const uint64_t *arguments);
    // PR_TASK_PERF_EVENTS_ENABLE and PR_TASK_PERF_EVENTS_DISABLE.
    int64_t (*enable_perf_events)(void *context, struct task *task, bool enable);
};

void linux_extend(struct linux_system *system, const struct linux_extension *extension);

// Adds or replaces a read-only file under /proc or /sys, and the folders above it. Copies both strings.
void linux_add_file(struct linux_system *system, const char *path, const char *text);
// The same for a symbolic link.
void linux_add_link(struct linux_system *system, const char *path, const char *target);
