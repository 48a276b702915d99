#include "models/core/packed_slot.h"

#include <cstddef>

namespace pmusim
{

// A group's number ends its word, so that it can wrap.
static_assert(offsetof(slot, fetch) == offsetof(PackedSlot, fetch) &&
              offsetof(slot, data_delay) == offsetof(PackedSlot, data_delay) &&
              offsetof(slot, group) == offsetof(PackedSlot, group) && offsetof(slot, group) == 22 &&
              offsetof(slot, record) == 24 && offsetof(slot, dispatch) == 32 && sizeof(slot) == 64);

PackedSlot pack_slot(const slot &slot, uint64_t cycle, uint32_t group)
{
    const auto since = [](uint64_t later, uint64_t base) { return static_cast<uint16_t>(later - base); };
    return {slot.signals,
            since(slot.fetch, cycle),
            since(slot.dispatch, cycle),
            since(slot.issue, cycle),
            since(slot.finish, cycle),
            since(slot.complete, cycle),
            slot.data_delay,
            slot.ops,
            slot.open_misses,
            since(slot.group, group)};
}

__attribute__((target_clones("avx2", "default"))) void unpack_slots(slot *to, const PackedSlot *from,
                                                                    uint64_t count, const record *records,
                                                                    uint64_t cycle, uint32_t group)
{
    using Half = uint64_t __attribute__((vector_size(32), aligned(8), may_alias));
    const Half in_place = {UINT64_MAX, UINT16_MAX, ~uint64_t{UINT16_MAX}, 0};
    Half offsets = {0, cycle, uint64_t{group} << 48, reinterpret_cast<uintptr_t>(records)};
    auto *target = reinterpret_cast<Half *>(to);
#pragma GCC unroll 4
    for (const PackedSlot *end = from + count; from != end; from++, target += 2) {
        const Half later = Half{from->dispatch, from->issue, from->finish, from->complete} + cycle;
        target[0] = (*reinterpret_cast<const Half *>(from) & in_place) + offsets;
        target[1] = later;
        offsets += Half{0, 0, 0, sizeof(record)};
    }
}

} // namespace pmusim
