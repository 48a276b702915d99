// Encodes and decodes single perf records, as Linux puts them in a ring and perf puts them in perf.data.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The bits of sample_type that have an encoding here. An event that asks for another must be refused.
#define PERF_SAMPLE_ENCODABLE                                                                                \
    (((uint64_t)PERF_SAMPLE_WEIGHT_STRUCT * 2 - 1) & ~(uint64_t)(PERF_SAMPLE_AUX | PERF_SAMPLE_CGROUP))

enum {
    PERF_RECORD_CAPACITY = 65536,
    PERF_REGISTER_COUNT = 64,
    PERF_BUILD_ID_CAPACITY = 20,
    PERF_MAX_STACK_DUMP = 65528,
};

// The record is the first header.size bytes. There is no need to clear one before encoding into it.
union perf_record {
    struct perf_event_header header;
    uint8_t bytes[PERF_RECORD_CAPACITY];
    uint64_t words[PERF_RECORD_CAPACITY / sizeof(uint64_t)];
};

// Who, when and where: part of a sample and, with sample_id_all, the tail of every other record.
struct perf_origin {
    uint32_t pid, tid;
    uint64_t time;
    uint64_t id, stream_id;
    uint32_t cpu;
};

struct perf_count {
    uint64_t value, id, lost;
};

// What read() gives: one count or, with PERF_FORMAT_GROUP, the leader's and then its siblings'.
struct perf_reading {
    uint64_t time_enabled, time_running;
    const struct perf_count *counts;
    size_t count;
};

struct perf_registers {
    uint64_t abi;           // PERF_SAMPLE_REGS_ABI_*; with NONE there are no values
    const uint64_t *values; // indexed by PERF_REG_* number; only those in the attr's mask are read
};

// Only the fields that the attr's sample_type names are read, or filled in.
struct perf_sample {
    uint16_t misc; // the processor mode and PERF_RECORD_MISC_EXACT_IP
    struct perf_origin origin;
    uint64_t ip, address, period;
    struct perf_reading reading;
    const uint64_t *chain; // PERF_CONTEXT_* markers included
    size_t chain_length;
    const void *raw; // padded with zeros by the encoder
    size_t raw_size;
    const struct perf_branch_entry *branches;
    size_t branch_count;
    uint64_t branch_hardware_index;
    struct perf_registers user_registers, interrupt_registers;
    const void *user_stack; // from the stack pointer up, or NULL if there is no task
    size_t user_stack_size; // the encoder pads it to the attr's size, or cuts it to what a record holds
    uint64_t weight;        // union perf_sample_weight's `full`
    uint64_t data_source, transaction, physical_address, data_page_size, code_page_size;
};

struct perf_mapping {
    uint16_t mode; // PERF_RECORD_MISC_USER or _KERNEL; MMAP_DATA is added unless it is executable
    uint64_t address, size, offset;
    uint32_t protection, flags; // PROT_* and MAP_*
    const char *path;
    const uint8_t *build_id; // used in place of device and inode if the attr has `build_id`; may be NULL
    size_t build_id_size;
};

// Each encoder returns the record's size, or -E2BIG if it does not fit a record's 16-bit size.
int32_t perf_encode_sample(union perf_record *record, const struct perf_event_attr *attr,
                           const struct perf_sample *sample);

// MMAP2 if the attr has `mmap2`, else MMAP.
int32_t perf_encode_mapping(union perf_record *record, const struct perf_event_attr *attr,
                            const struct perf_origin *origin, const struct perf_mapping *mapping);

int32_t perf_encode_comm(union perf_record *record, const struct perf_event_attr *attr,
                         const struct perf_origin *origin, const char *name, bool by_exec);

struct perf_task {
    uint32_t pid, parent_pid, tid, parent_tid;
};

// `type` is PERF_RECORD_FORK or PERF_RECORD_EXIT.
int32_t perf_encode_task(union perf_record *record, const struct perf_event_attr *attr,
                         const struct perf_origin *origin, uint32_t type, const struct perf_task *task);

int32_t perf_encode_lost(union perf_record *record, const struct perf_event_attr *attr,
                         const struct perf_origin *origin, uint64_t count);

// `type` is PERF_RECORD_THROTTLE or PERF_RECORD_UNTHROTTLE.
int32_t perf_encode_throttle(union perf_record *record, const struct perf_event_attr *attr,
                             const struct perf_origin *origin, uint32_t type);

// SWITCH or, with the `other` task, SWITCH_CPU_WIDE. `misc` holds the PERF_RECORD_MISC_SWITCH_* bits.
int32_t perf_encode_switch(union perf_record *record, const struct perf_event_attr *attr,
                           const struct perf_origin *origin, uint16_t misc, const struct perf_task *other);

// Writes what read() gives and returns its size or, like read(), -ENOSPC if `capacity` is too small.
int32_t perf_encode_reading(void *buffer, size_t capacity, uint64_t read_format,
                            const struct perf_reading *reading);

// Room for the parts of a decoded sample that cannot point into its record.
struct perf_sample_storage {
    uint64_t user_registers[PERF_REGISTER_COUNT], interrupt_registers[PERF_REGISTER_COUNT];
    struct perf_count counts[PERF_RECORD_CAPACITY / sizeof(uint64_t)];
};

// The sample points into `record` and `storage`. Returns 0, -EBADMSG if the record's size does not match its
// fields, or -EOPNOTSUPP for a sample_type outside PERF_SAMPLE_ENCODABLE.
int32_t perf_decode_sample(const union perf_record *record, const struct perf_event_attr *attr,
                           struct perf_sample *sample, struct perf_sample_storage *storage);
