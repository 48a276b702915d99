// Tells whether the fetches and accesses of a segment will take the time of a hit, and then leaves the caches
// as if each had been made in its turn.
#include "models/core/memory_system.h"

namespace pmusim
{

void MemorySystem::look_up(RecentHits &recent, Cache &lines, Cache &pages, uint64_t address)
{
    const Hit hit = {lines.peek(line_of(address)), pages.peek(page_of(address))};
    if (hit.line != nullptr && hit.page != nullptr)
        recent[address] = hit;
}

bool MemorySystem::find_fetches(Fetches &fetches, uint64_t cycle)
{
    for (auto &[address, hit] : fetches.lines) {
        if (!fetch_will_hit(address, cycle, hit)) {
            look_up(recent_fetches_, l1i_, ierat_, address);
            if (!fetch_will_hit(address, cycle, hit))
                return false;
        }
    }
    fetches.epoch = fetch_epoch_;
    return true;
}

void MemorySystem::end_fetch_epoch()
{
    for (Fetches *fetches : owing_fetches_) {
        for (const Fetches::Line &line : fetches->lines) {
            l1i_.stamp_late(*line.hit.line, fetches->line_stamp++);
            ierat_.stamp_late(*line.hit.page, fetches->page_stamp++);
        }
        fetches->owes_stamps = false;
    }
    owing_fetches_.clear();
    fetch_epoch_++;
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

void MemorySystem::take_accesses(const Hit *hit, const Hit *end)
{
    const auto count = static_cast<uint32_t>(end - hit);
    uint32_t line_stamp = l1d_.take_stamps(count), page_stamp = derat_.take_stamps(count);
#pragma GCC unroll 2
    for (; hit != end; hit++) {
        hit->line->used = line_stamp++;
        hit->page->used = page_stamp++;
    }
}

} // namespace pmusim
