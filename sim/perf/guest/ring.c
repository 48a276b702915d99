#include "sim/perf/guest/ring.h"

#include "sim/linux/system.h"
#include "traces/perf_swap.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

// The seals keep a program from shortening the file under us.
static void *map_memory(uint64_t size, int32_t *file)
{
    *file = memfd_create("perf_event", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*file < 0)
        return NULL;
    void *memory = MAP_FAILED;
    if (ftruncate(*file, (off_t)size) == 0 && fcntl(*file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *file, 0);
    if (memory != MAP_FAILED)
        return memory;
    close(*file);
    *file = -1;
    return NULL;
}

struct ring *ring_create(uint64_t page_size, uint64_t data_size, const struct perf_event_attr *attr,
                         bool writable, bool big_endian, int32_t *file)
{
    struct perf_event_mmap_page *page = map_memory(page_size + data_size, file);
    if (!page)
        return NULL;
    uint64_t watermark = attr->watermark ? smaller(attr->wakeup_watermark, data_size) : 0;
    struct ring *ring = allocate(1, sizeof *ring);
    *ring = (struct ring){.page = page,
                          .page_size = page_size,
                          .size = data_size,
                          .overwrites = !writable,
                          .big_endian = big_endian,
                          .backward = attr->write_backward,
                          .watermark = watermark ? watermark : data_size / 2};
    // cap_bit0_is_deprecated is the second of the word's bit fields.
    page->capabilities = ring_word(ring, UINT64_C(1) << (big_endian ? 62 : 1));
    page->size = ring_half(ring, offsetof(struct perf_event_mmap_page, __reserved));
    page->data_offset = ring_word(ring, page_size);
    page->data_size = ring_word(ring, data_size);
    return ring;
}

void ring_destroy(struct ring *ring)
{
    if (ring)
        munmap(ring->page, ring->page_size + ring->size);
    free(ring);
}

// One byte always stays free, so that a full ring differs from an empty one.
bool ring_has_room(const struct ring *ring, uint64_t size)
{
    if (ring->paused || size >= ring->size)
        return false;
    uint64_t tail = ring_word(ring, ring->page->data_tail);
    uint64_t unused = (ring->backward ? ring->head - tail : tail - ring->head) - 1;
    return ring->overwrites || unused % ring->size >= size;
}

bool ring_write(struct ring *ring, const union perf_record *record, const struct perf_event_attr *attr)
{
    static union perf_record swapped;
    if (ring->big_endian)
        perf_copy_to_big_endian(&swapped, record, attr);
    const uint8_t *bytes = ring->big_endian ? swapped.bytes : record->bytes;
    uint8_t *data = (uint8_t *)ring->page + ring->page_size;
    uint64_t size = record->header.size;
    uint64_t start = (ring->backward ? ring->head - size : ring->head) % ring->size;
    uint64_t before_wrap = smaller(size, ring->size - start);
    memcpy(data + start, bytes, before_wrap);
    memcpy(data, bytes + before_wrap, size - before_wrap);
    ring->head = ring->backward ? ring->head - size : ring->head + size;
    ring->page->data_head = ring_word(ring, ring->head);
    ring->bytes_since_wakeup += size;
    if (ring->bytes_since_wakeup <= ring->watermark)
        return false;
    ring->bytes_since_wakeup -= ring->watermark;
    return true;
}
