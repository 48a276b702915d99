// Tells whether the accesses of a segment will all take the time of a hit, and then leaves the caches as if
// each had been made in its turn.
#include "models/core/memory_system.h"

namespace pmusim
{

namespace
{

void touch(const MemorySystem::Hit *hit, const MemorySystem::Hit *end, Cache &lines, Cache &pages)
{
    const auto count = static_cast<uint32_t>(end - hit);
    uint32_t line_stamp = lines.take_stamps(count), page_stamp = pages.take_stamps(count);
#pragma GCC unroll 2
    for (; hit != end; hit++) {
        hit->line->used = line_stamp++;
        hit->page->used = page_stamp++;
    }
}

} // namespace

void MemorySystem::look_up(RecentHits &recent, Cache &lines, Cache &pages, uint64_t address)
{
    const Hit hit = {lines.peek(line_of(address)), pages.peek(page_of(address))};
    if (hit.line != nullptr && hit.page != nullptr)
        recent[address] = hit;
}

bool MemorySystem::find_fetches(Fetches &fetches, uint64_t cycle)
{
    fetches.hits.resize(fetches.lines.size());
    Hit *hit = fetches.hits.data();
    for (const uint64_t address : fetches.lines) {
        if (!fetch_will_hit(address, cycle, *hit)) {
            look_up(recent_fetches_, l1i_, ierat_, address);
            if (!fetch_will_hit(address, cycle, *hit))
                return false;
        }
        hit++;
    }
    fetches.epoch = fetch_epoch_;
    return true;
}

// Its prefetches could evict the L2 line of another such store, or an earlier prefetch its own.
MemorySystem::Outlook MemorySystem::preview_write_through(const record &store, uint64_t cycle,
                                                          Preview &preview, Hit *hit)
{
    const Cache::Entry *line = l2_.peek(line_of(store.data_address));
    *hit = {&preview.no_line, derat_.peek(page_of(store.data_address))};
    if (line == nullptr || line->ready > cycle || hit->page == nullptr || hit->page->ready > cycle ||
        preview.trainer_count != 0)
        return may_miss;
    preview.trainers[preview.trainer_count++] = {&store, hit};
    return writes_through;
}

// The first use of a prefetched line hits, but asks for more. A copy of the prefetchers tells for which.
MemorySystem::Outlook MemorySystem::preview_prefetched(const record &access, Preview &preview, const Hit *hit)
{
    const auto *first = preview.trainers.data(), *end = first + preview.trainer_count;
    if (std::any_of(first, end, [&](const Preview::Trainer &other) { return other.hit->line == hit->line; }))
        return hits_a_line;
    if (first == end)
        trial_prefetchers_ = prefetchers_;
    else if (first->hit->line == &preview.no_line || preview.trainer_count == preview.trainers.size())
        return may_miss;
    preview.trainers[preview.trainer_count++] = {&access, hit};
    if (first == end)
        trial_lines_.clear();
    trial_prefetchers_.train(access, access.data_address, false, [&](uint64_t address, bool into_l1) {
        if (into_l1)
            trial_lines_.push_back(line_of(address));
    });
    return hits_a_line;
}

MemorySystem::Outlook MemorySystem::preview_slowly(const record &access, uint64_t cycle, Preview &preview,
                                                   Hit *hits)
{
    const uint32_t traits = access.decoded.traits, lines = crosses_line(access) ? 2 : 1;
    if (access_will_hit(access, (traits & IS_STORE) != 0, cycle, *hits)) {
        settled_.add(access.data_address, *hits);
        return hits_a_line;
    }
    const bool writes = (traits & (IS_STORE | STORES_ELSEWHERE)) == IS_STORE;
    const auto must_take = [&](uint64_t address) {
        const Cache::Entry *line = is_coherent() && writes ? l2_.peek(line_of(address)) : nullptr;
        return line != nullptr && line->read_only;
    };
    const bool plain = (traits & (IS_PREFETCH | IS_ATOMIC)) == 0 && !must_take(access.data_address) &&
                       !must_take(access.data_address + access.data_size - 1);
    if (plain && lines == 1 && (traits & (IS_LOAD | IS_STORE)) == IS_STORE &&
        config_.memory.store_allocates == 0 && l1d_.peek(line_of(access.data_address)) == nullptr)
        return preview_write_through(access, cycle, preview, hits);
    if (lines != 1 && !plain)
        return may_miss;
    record byte = access;
    byte.data_size = 1;
    for (uint32_t line = 0; line < lines; line++, byte.data_address += access.data_size - 1) {
        look_up(recent_accesses_, l1d_, derat_, byte.data_address);
        if (!is_at_hand(byte, writes, cycle, hits[line]))
            return may_miss;
        if (hits[line].line->prefetched)
            return plain && lines == 1 ? preview_prefetched(access, preview, hits) : may_miss;
    }
    return lines == 1 ? hits_a_line : hits_two_lines;
}

// If each set is asked for one line at most, that evicts the line which is oldest now, unless the segment
// uses it.
bool MemorySystem::prefetches_spare(const Preview &preview)
{
    for (auto line = trial_lines_.begin(); line != trial_lines_.end(); ++line) {
        const Cache::Entry *victim = &l1d_.victim(*line);
        const auto shares_set = [&](uint64_t other) { return other != *line && l1d_.same_set(other, *line); };
        const auto is_victim = [&](Hit hit) { return hit.line == victim; };
        if (std::any_of(trial_lines_.begin(), line, shares_set) ||
            std::any_of(preview.accesses.data(), preview.accesses_end, is_victim))
            return false;
    }
    return true;
}

void MemorySystem::take(const Fetches &fetches, const Preview &preview, const Timed &timed)
{
    touch(fetches.hits.data(), fetches.hits.data() + fetches.hits.size(), l1i_, ierat_);
    const Hit *next = preview.accesses.data();
    for (uint32_t index = 0; index < preview.trainer_count; index++) {
        const auto [access, hit] = preview.trainers[index];
        touch(std::exchange(next, hit + 1), hit, l1d_, derat_);
        const uint64_t seq = timed.first + static_cast<uint64_t>(access - timed.records);
        slot &slot = timed.ring[seq & timed.ring_mask];
        if ((access->decoded.traits & IS_LOAD) != 0)
            load(seq, slot);
        if ((access->decoded.traits & IS_STORE) != 0)
            store(seq, slot);
    }
    touch(next, preview.accesses_end, l1d_, derat_);
}

} // namespace pmusim
