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

bool MemorySystem::settles(const record &access, uint64_t cycle, Hit &hit)
{
    const bool writes = (access.decoded.traits & IS_STORE) != 0;
    if (!access_will_hit(access, writes, cycle, hit)) {
        if (crosses_line(access))
            return false;
        look_up(recent_accesses_, l1d_, derat_, access.data_address);
        if (!access_will_hit(access, writes, cycle, hit))
            return false;
    }
    settled_.add(access.data_address, hit);
    return true;
}

void MemorySystem::take_fetches(const Fetches &fetches)
{
    touch(fetches.hits.data(), fetches.hits.data() + fetches.hits.size(), l1i_, ierat_);
}

void MemorySystem::take_accesses(const Hit *hits, const Hit *end)
{
    touch(hits, end, l1d_, derat_);
}

} // namespace pmusim
