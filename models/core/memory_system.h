// Caches, address translation and prefetching: how long each fetch and access takes, and why.
#pragma once

#include "models/chip_config.h"
#include "models/core/access_outcome.h"
#include "models/core/cache.h"
#include "models/core/fetches.h"
#include "models/core/miss_queue.h"
#include "models/core/prefetcher.h"
#include "models/core/recent_hits.h"
#include "models/core/settled_hits.h"
#include "models/core/shared_memory.h"
#include "models/core/shared_unit.h"
#include "models/stream.h"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

namespace pmusim
{

class MemorySystem
{
public:
    explicit MemorySystem(const chip_config &config);

    // Shares the L3 of that one from now on, and snoops. Neither may be used once the other is gone.
    void join(MemorySystem &first);
    bool has_peers() const { return has_peers_; }
    uint64_t coherence_misses() const { return shared_->coherence_misses; }

    // With peers, call this for each span.
    void follow_reservations(const span &span);
    bool has_reservation() const { return reservation_ != NEVER; }

    void set_address_space(uint16_t space)
    {
        space_ = uint64_t{space} << space_shift;
        key_space_ = ~space_;
        end_fetch_epoch();
        settled_.clear();
    }

    uint64_t line_of(uint64_t address) const { return (address ^ space_) >> line_shift_; }

    void preload(uint64_t address, uint64_t size); // of space 0

    using Hit = RecentHits::Hit;

    // If these say so, a fetch or an access from `cycle` on hits, and take_fetch() or take_access() is all
    // that it does. They change nothing, and may overlook a hit.
    __attribute__((always_inline)) bool fetch_will_hit(uint64_t address, uint64_t cycle, Hit &hit)
    {
        hit = recent_fetches_[address];
        return holds(hit, address, 1) && hit.line->ready <= cycle;
    }

    __attribute__((always_inline)) bool access_will_hit(const record &record, bool writes, uint64_t cycle,
                                                        Hit &hit)
    {
        hit.line = recent_accesses_[record.data_address].line;
        hit.page = recent_accesses_[record.data_address].page;
        return holds(hit, record.data_address, record.data_size) && hit.line->ready <= cycle &&
               hit.page->ready <= cycle && !(writes && hit.line->read_only) && !hit.line->prefetched;
    }

    __attribute__((always_inline)) void take_fetch(Hit hit)
    {
        l1i_.touch(*hit.line);
        ierat_.touch(*hit.page);
    }

    __attribute__((always_inline)) void take_access(Hit hit)
    {
        l1d_.touch(*hit.line);
        derat_.touch(*hit.page);
    }

    // Whether they all hit from `cycle` on.
    bool preview_fetches(Fetches &fetches, uint64_t cycle)
    {
        return fetches.epoch == fetch_epoch_ || find_fetches(fetches, cycle);
    }

    void take_fetches(Fetches &fetches)
    {
        const auto count = static_cast<uint32_t>(fetches.lines.size());
        fetches.line_stamp = l1i_.take_stamps(count);
        fetches.page_stamp = ierat_.take_stamps(count);
        if (!std::exchange(fetches.owes_stamps, true))
            owing_fetches_.push_back(&fetches);
    }

    // Before a fetch that hit may no longer, and before any Fetches are destroyed.
    void end_fetch_epoch();

    static constexpr uint32_t access_traits = IS_LOAD | IS_STORE | IS_ATOMIC | IS_PREFETCH;

    // As access_will_hit(), for a record with those of the access_traits. It overlooks fewer hits.
    __attribute__((always_inline)) bool preview_access(const record &access, uint32_t traits, uint64_t cycle,
                                                       Hit &hit)
    {
        if (traits == 0 || (reserves(traits) && (has_peers_ || config_.memory.larx_uses_l2 != 0)))
            return false;
        const Hit *settled = settled_.find(access, (traits & IS_STORE) != 0);
        if (__builtin_expect(settled == nullptr, 0))
            return settles(access, cycle, hit);
        hit = *settled;
        return true;
    }

    void take_accesses(const Hit *hit, const Hit *end);

    // A fetch happens at slot.fetch, and adds what it met to slot.signals. Returns the cycle in which the
    // line is at hand.
    uint64_t fetch(uint64_t seq, slot &slot, uint64_t address);

    AccessOutcome access(uint64_t seq, const record &record, uint64_t issue);

    // Accesses are timed in program order, but a miss belongs to the first in time. An access that comes
    // before the request for its line or page takes the miss, and gets DETAIL_OVERTOOK. These are the
    // instructions that lost one. They, and whatever waited for them, must be timed again.
    std::vector<uint64_t> &overtaken() { return overtaken_; }

    // Withdraws an instruction's requests and their signals, so that its access can be made again.
    void withdraw(uint64_t seq, slot &slot);

    // Some signals that no instruction from this one on has.
    uint64_t signals_absent_from(uint64_t seq) const
    {
        return (after_last_load_miss_ <= seq ? SIGNAL_BIT(SIGNAL_LOAD_MISS) : 0) |
               (after_last_store_miss_ <= seq ? SIGNAL_BIT(SIGNAL_STORE_MISS) : 0) |
               (after_last_page_miss_ <= seq ? SIGNAL_BIT(SIGNAL_DERAT_MISS) | SIGNAL_BIT(SIGNAL_DTLB_MISS)
                                             : 0);
    }

    void retire(uint64_t seq); // everything before it has completed

    // Instructions from `seq` on are dropped at `cycle`. The lines that they had asked for by then stay.
    void flush(uint64_t seq, uint64_t cycle);

private:
    friend class Warmer;

    static constexpr uint32_t space_shift = 47; // above every user address

    enum class Asker : uint8_t {
        fetch,
        data,
        prefetcher
    };

    struct Request {
        uint64_t seq;
        uint64_t cycle; // at which the instruction's events happen
        uint64_t address;
        Asker asker;
    };

    struct Fill {
        uint64_t youngest; // instruction, when it was made
        Request request;
        Cache *cache;
        Cache::Entry *entry; // null once withdrawn
        Cache::Entry before;
        uint64_t key;
    };

    struct Arrival {
        Level level;  // that has the line, or has asked for it
        Level source; // from which it comes
        uint64_t cycle;
    };

    struct Stored {
        uint64_t translated, writable;
    };

    static bool reserves(uint32_t traits)
    {
        return (traits & (IS_LOAD | IS_ATOMIC)) == (IS_LOAD | IS_ATOMIC);
    }

    uint64_t page_of(uint64_t address) const { return (address ^ space_) >> page_shift_; }

    bool crosses_line(const record &record) const
    {
        return (record.data_address ^ (record.data_address + record.data_size - 1)) >=
               config_.memory.line_size;
    }

    __attribute__((always_inline)) bool holds(Hit hit, uint64_t address, uint64_t size) const
    {
        const uint64_t key = address ^ key_space_, offset = key ^ hit.line->key;
        return (offset | (offset + size - 1)) < config_.memory.line_size &&
               (key ^ hit.page->key) < config_.memory.page_size;
    }

    // memory_preview.cpp
    void look_up(RecentHits &recent, Cache &lines, Cache &pages, uint64_t address);
    bool find_fetches(Fetches &fetches, uint64_t cycle);
    bool settles(const record &access, uint64_t cycle, Hit &hit);

    void note_overtaking(AccessOutcome &outcome) const
    {
        outcome.signals |= overtaken_.empty() ? 0 : SIGNAL_BIT(DETAIL_OVERTOOK);
    }

    bool hits(const record &record, bool writes, uint64_t issue);
    uint64_t load(Request request, const record &record, AccessOutcome &outcome);
    uint64_t load_and_reserve(const Request &request, const record &record, AccessOutcome &outcome);
    void store(Request request, const record &record, AccessOutcome &outcome);
    void prefetch(const Request &request, const record &record, AccessOutcome &outcome);
    uint64_t load_line(const Request &request, const record &record, AccessOutcome &outcome);
    Stored store_line(const Request &request, const record &record, AccessOutcome &outcome);
    uint64_t translate_data(const Request &request, AccessOutcome &outcome);
    uint64_t reload_translation(const Request &request, Cache &erat, uint64_t penalty, bool &tlb_missed);
    Cache::Entry *find_in_time(const Request &request, Cache &cache, uint64_t block);
    Arrival bring_to_l1(const Request &request, uint64_t start);
    Arrival bring_to_l2(const Request &request, uint64_t start);
    uint64_t cross_bus(Level level, uint64_t start);
    void train_prefetchers(const Request &request, const record &record, uint64_t start, bool missed);
    Cache::Entry &fill(const Request &request, Cache &cache, uint64_t block, uint64_t ready, Level source);
    void unsettle(const Cache &cache, const Cache::Entry &entry);
    void cancel(Fill &fill);

    // coherence.cpp
    bool is_coherent() const { return has_peers_ && space_ != 0; }
    bool snoop_read(uint64_t line);
    bool snoop_write(uint64_t line);
    bool read_from_peer(uint64_t line);
    uint64_t take_ownership(uint64_t line, uint64_t start);
    void set_reservation(uint64_t line);
    void break_reservations(uint64_t address);

    const chip_config config_;
    const uint32_t line_shift_, page_shift_;
    const std::array<uint64_t, 3> line_ticks_; // that a line takes on the bus from each level
    uint64_t space_ = 0, key_space_ = ~UINT64_C(0);
    uint64_t after_last_load_miss_ = 0, after_last_store_miss_ = 0, after_last_page_miss_ = 0;
    uint64_t youngest_ = 0;
    uint64_t fetch_epoch_ = 0;
    uint64_t repeated_ = NEVER; // the instruction whose access is being made again
    Cache l1i_, l1d_, l2_, ierat_, derat_, tlb_;
    RecentHits recent_fetches_, recent_accesses_;
    std::vector<Fetches *> owing_fetches_;
    SettledHits settled_;
    std::array<SharedUnit, 3> buses_;
    Prefetchers prefetchers_;
    MissQueue miss_queue_;
    std::deque<Fill> fills_; // of instructions in flight
    std::vector<uint64_t> overtaken_;

    std::shared_ptr<SharedMemory> shared_;
    bool has_peers_ = false;
    uint64_t reservation_ = NEVER;           // its line
    uint64_t after_last_larx_ = 0;           // without peers, it may miss one
    std::array<uint64_t, 256> lost_lines_{}; // some that other cores' stores took
};

} // namespace pmusim
