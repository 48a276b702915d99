// Decodes the raw payload of an AMD IBS sample into named fields, with the errata applied as perf does.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum ibs_engine {
    IBS_ENGINE_FETCH,
    IBS_ENGINE_OP,
};

enum {
    IBS_SAMPLE_MAX_FIELDS = 64
};

struct ibs_field {
    const char *register_name; // "op_data3"
    const char *name;          // perf's, such as "DcMissLat"; unique within a sample
    uint64_t value;            // counts are scaled, and page sizes and widths are in bytes
    bool is_address;
    const char *meaning; // of a coded value; else NULL
};

// A field that is not valid, that the CPU lacks or that an erratum spoils is left out.
struct ibs_sample {
    struct ibs_field fields[IBS_SAMPLE_MAX_FIELDS];
    size_t field_count;
};

// `raw` is the sample's PERF_SAMPLE_RAW data: the capability word, then the registers.
// Returns 0, or -EBADMSG if it is shorter than its capability word implies.
int32_t ibs_sample_decode(struct ibs_sample *sample, enum ibs_engine engine, uint32_t family, uint32_t model,
                          const void *raw, size_t raw_size);

// Prints one indented line for each register, as "  op_data: CompToRetCtr=2 TagToRetCtr=11 ...".
void ibs_sample_print(const struct ibs_sample *sample, FILE *stream);
