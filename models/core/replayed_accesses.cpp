// The data accesses of a replay. Most are sure to hit, and only mark their lines as used. Each of the others
// is made in earnest, in the cycle that the remembered segment gives, and must have the outcome that it had
// there.
#include "models/core/host_cache.h"
#include "models/core/pipeline.h"

namespace pmusim
{

// Shows all the path's accesses to the store queue, and sums up its answers. Looks them up in the caches as
// far as they are sure to hit. Meanwhile the host fetches the slots of `likely`, or else the next records.
Fingerprint::Value Pipeline::preview_accesses(const Path &path, const record *records, Preview &preview,
                                              const Segment *likely)
{
    StoreQueue::View view = {stores_.addresses().next, boundary_->live_stores};
    Fingerprint summary;
    MemorySystem::Hit *hit = preview.hits.data();
    const Path::Offset *offset = path.accesses();
    const auto ask_stores = [&](const record &access, uint32_t traits) __attribute__((always_inline)) {
        if ((traits & IS_LOAD) != 0)
            stores_.sum_up_source(access, view, *offset, summary);
        if ((traits & IS_STORE) != 0) {
            stores_.note(access, view.next++);
            view.reach++;
        }
    };
    const auto hits = [&](const record &access, uint32_t traits) __attribute__((always_inline)) {
        if (!memory_.preview_access(access, traits, state_.fetched, *hit))
            return false;
        hit++;
        ask_stores(access, traits);
        return true;
    };
    const void *ahead =
        likely != nullptr ? static_cast<const void *>(likely->slots.begin()) : records + path.length;
    for (; *offset != Path::no_offset; offset++) {
        ahead = prefetch_lines(ahead, 1);
        const record &access = Path::record_at(records, *offset);
        const uint32_t traits = access.decoded.traits & MemorySystem::access_traits;
        if (!(__builtin_expect(traits == IS_LOAD, 1) ? hits(access, IS_LOAD)
              : traits == IS_STORE                   ? hits(access, IS_STORE)
                                                     : hits(access, traits)))
            break;
    }
    preview.hits_end = hit;
    preview.next = offset;
    for (; *offset != Path::no_offset; offset++) {
        ahead = prefetch_lines(ahead, 1);
        const record &access = Path::record_at(records, *offset);
        ask_stores(access, access.decoded.traits);
    }
    stores_.addresses().next = view.next;
    return summary.value();
}

// It may evict lines, so the accesses after it are looked up only now.
void Pipeline::make_next_access(const Segment &segment, const record *records, Preview &preview)
{
    const uint64_t place = Path::place_of(*preview.next), seq = state_.seq + place;
    memory_.take_accesses(preview.hits.data(), preview.hits_end);
    access_log_.add(seq, memory_.access(seq, records[place], state_.fetched + segment.slots[place].issue));
    access_log_.pass(seq + 1);
    MemorySystem::Hit *hit = preview.hits.data();
    const Path::Offset *offset = preview.next + 1;
    for (; *offset != Path::no_offset; offset++, hit++) {
        const record &access = Path::record_at(records, *offset);
        if (!memory_.preview_access(access, access.decoded.traits & MemorySystem::access_traits,
                                    state_.fetched, *hit))
            break;
    }
    preview.hits_end = hit;
    preview.next = offset;
}

// For as long as each access has the outcome that it had in the segment, the one after it has its cycle too.
// If one has another, sums up which and how, and returns false.
bool Pipeline::repeat_accesses(const Segment &segment, const record *records, Preview &preview,
                               Fingerprint &difference)
{
    const std::vector<AccessLog::Entry> &log = access_log_.entries();
    for (size_t agreed = 0;;) {
        const uint64_t due = agreed < segment.outcomes.size() ? segment.outcomes[agreed].place : NEVER;
        if (agreed < log.size() && log[agreed].place <= due) {
            if (log[agreed].place != due || !(log[agreed].outcome == segment.outcomes[agreed].outcome)) {
                log[agreed].sum_up(difference);
                return false;
            }
            agreed++;
        } else if (due < Path::place_of(*preview.next)) {
            AccessLog::Entry{due, {}}.sum_up(difference);
            return false;
        } else if (*preview.next != Path::no_offset) {
            make_next_access(segment, records, preview);
        } else {
            return true;
        }
    }
}

} // namespace pmusim
