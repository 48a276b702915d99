// A remembered slot, made small so that many segments stay in the host's cache.
#pragma once

#include "models/stream.h"

namespace pmusim
{

// All but the four later cycles lie where a slot has them. Those take the place of what is always 0.
struct PackedSlot {
    static constexpr uint64_t most_cycles = UINT16_MAX;

    uint64_t signals;
    uint16_t fetch, dispatch, issue, finish, complete;
    uint16_t data_delay;
    uint8_t ops, open_misses;
    uint16_t group;
};

// Of a slot with no fetch delay. Counts its cycles and its group from those.
PackedSlot pack_slot(const slot &slot, uint64_t cycle, uint32_t group);

// Makes the slots of consecutive records. It reads into the packed slot after the last.
void unpack_slots(slot *to, const PackedSlot *from, uint64_t count, const record *records, uint64_t cycle,
                  uint32_t group);

} // namespace pmusim
