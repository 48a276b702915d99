// A perf.data in either layout.
#include "traces/perf_data.h"
#include "tests/fuzz/fuzz.h"

static int32_t visit(void *context, const struct perf_data_item *item)
{
    (void)context;
    const struct perf_sample *sample = item->sample;
    fuzz_touch(item->record, item->record->header.size);
    if (sample) {
        fuzz_touch(item->attr, sizeof *item->attr);
        fuzz_touch(sample->chain, sample->chain_length * sizeof *sample->chain);
        fuzz_touch(sample->branches, sample->branch_count * sizeof *sample->branches);
        fuzz_touch(sample->raw, sample->raw_size);
        fuzz_touch(sample->reading.counts, sample->reading.count * sizeof *sample->reading.counts);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *stream = fmemopen((void *)data, size, "r");
    if (stream) {
        perf_data_read(stream, visit, NULL);
        fclose(stream);
    }
    return 0;
}
