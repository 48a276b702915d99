// Writes and reads perf.data, in either layout and byte order, compressed or not, in constant memory.
#pragma once

#include "traces/perf_record.h"

#include <stdio.h>

enum {
    PERF_DATA_MAX_COMPRESSION = 22
};

struct perf_data_event {
    struct perf_event_attr attr; // `size` is set by the writer
    const char *name;
    uint64_t id;         // not 0. With several events, all need PERF_SAMPLE_IDENTIFIER and sample_id_all
    uint32_t group_size; // on the leader of a group, whose siblings follow it: the number of members; else 0
};

struct perf_data_pmu {
    const char *name;
    uint32_t type;
    const char *const *capabilities; // name, value, name, value, ..., NULL; or NULL
};

struct perf_data_cache {
    uint32_t level, line_size, ways;
    uint64_t size;    // in bytes
    const char *type; // "Data", "Instruction" or "Unified"
    bool per_cpu;     // or else all share one
};

// Nothing here is about the host. All that it points to must last until the writer is closed.
struct perf_data_description {
    const char *architecture; // "ppc64le", "ppc64" or "x86_64"
    const char *cpu_id;       // "75,513" (PVR version and revision) or "AuthenticAMD,25,1,1"
    const char *cpu_name;     // for people; may be NULL
    uint32_t cpu_count;       // 0 means 1
    const struct perf_data_event *events;
    size_t event_count;
    const struct perf_data_pmu *pmus;
    size_t pmu_count;
    bool pipe_layout;           // needed where the stream cannot seek: output_file's `direct`
    bool big_endian;            // in a pipe such a file has no features, and so cannot be compressed
    uint32_t compression_level; // zstd's, or 0 for none

    const char *const *command_line; // ends with NULL; may be NULL
    uint64_t memory_size;            // in bytes, all in one NUMA node
    uint64_t physical_span;          // every physical address is below it; 0 means memory_size
    const struct perf_data_cache *caches;
    size_t cache_count;
    uint32_t spare_ids; // each event also has perf_data_spare_id() of 1 to this
};

static inline uint64_t perf_data_spare_id(uint64_t id, uint32_t number)
{
    return id + ((uint64_t)number << 16);
}

struct perf_data_writer;

// The writer keeps its first error, and perf_data_finish() returns it; the other results may be ignored.
// Returns NULL if memory runs out.
struct perf_data_writer *perf_data_start(FILE *stream, const struct perf_data_description *description);

// Each CPU's records must come in the order of their times, and no CPU may lag by a round of 512 KiB.
int32_t perf_data_write(struct perf_data_writer *writer, const union perf_record *record);

// Names the build id of a mapped user file. Naming a path again does nothing, and nor does an empty id.
int32_t perf_data_add_build_id(struct perf_data_writer *writer, const char *path, const uint8_t *bytes,
                               size_t size);

// The guest kernel must define this symbol at the same address as _text, or --kallsyms finds nothing.
#define PERF_DATA_KERNEL_ANCHOR "_pmusim_text"

struct perf_data_kernel {
    uint64_t text_address, text_size; // _text, and the bytes from there to the end of the code
};

// Maps the guest kernel as [kernel.kallsyms]. Call it before the first sample, or perf warns of restricted
// kernel maps. perf then shows bare kernel addresses, and names them given `--vmlinux KERNEL.elf` or
// `--kallsyms FILE` (the output of nm), with no warning in any of the three cases. That takes two oddities:
// - The kernel has no build id, since perf complains of every one for which it finds no file.
// - Without a build id perf turns to the host's /proc/kallsyms, and moves those symbols by the one that the
//   mapping names. The host has _text but not our anchor, so perf gives up on them in silence.
// One risk remains: perf takes a ./vmlinux or /boot/vmlinux unasked, unless given --ignore-vmlinux.
int32_t perf_data_add_kernel(struct perf_data_writer *writer, const struct perf_data_kernel *kernel);

// Completes the file and frees the writer, but leaves the stream open. Returns 0 or a negative errno.
int32_t perf_data_finish(struct perf_data_writer *writer);

// What the reader hands over. It lasts until the callback returns.
struct perf_data_item {
    const union perf_record *record;
    const struct perf_sample *sample;   // NULL unless the record is a sample, as is `attr`
    const struct perf_event_attr *attr; // of the sample's event
    size_t event;                       // that event's place in the file's list
};

typedef int32_t perf_data_visitor(void *context, const struct perf_data_item *item);

// Visits the kernel's records (not perf's own, such as FINISHED_ROUND) in the file's order, expanded and in
// the host's byte order. Returns 0, the first result of `visit` that is not 0, -EBADMSG for a damaged file,
// or another negative errno.
int32_t perf_data_read(FILE *stream, perf_data_visitor *visit, void *context);

// Writes out all that a file says, in a form that is only good for comparing, and that does not depend on
// which version of zstd compressed it. Returns 0, -ENODATA if the file is not compressed, or as above.
int32_t perf_data_expand(FILE *stream, FILE *contents);
