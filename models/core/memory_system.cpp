#include "models/core/memory_system.h"

#include "models/power/generation.h"

namespace pmusim
{

namespace
{

Cache make_cache(const chip_config &config, const cache_config &cache)
{
    return {cache.size / config.memory.line_size, std::max<uint64_t>(cache.ways, 1)};
}

// Indexed by Level.
constexpr std::array<uint64_t, 3> fetch_signals = {
    SIGNAL_BIT(SIGNAL_INST_FROM_L2),
    SIGNAL_BIT(SIGNAL_INST_L2_MISS) | SIGNAL_BIT(SIGNAL_INST_FROM_L3),
    SIGNAL_BIT(SIGNAL_INST_L2_MISS) | SIGNAL_BIT(SIGNAL_INST_FROM_MEMORY),
};
constexpr std::array<uint64_t, 3> load_signals = {
    SIGNAL_BIT(SIGNAL_DATA_FROM_L2),
    SIGNAL_BIT(SIGNAL_DATA_L2_MISS) | SIGNAL_BIT(SIGNAL_DATA_FROM_L3),
    SIGNAL_BIT(SIGNAL_DATA_L2_MISS) | SIGNAL_BIT(SIGNAL_DATA_FROM_MEMORY),
};

} // namespace

MemorySystem::MemorySystem(const chip_config &config)
    : config_(config), line_shift_(__builtin_ctzll(config.memory.line_size)),
      page_shift_(__builtin_ctzll(config.memory.page_size)), l1i_(make_cache(config, config.l1i)),
      l1d_(make_cache(config, config.l1d)), l2_(make_cache(config, config.l2)),
      l3_(make_cache(config, config.l3)), ierat_(config.ierat.entries, config.ierat.ways),
      derat_(config.derat.entries, config.derat.ways), tlb_(config.tlb.entries, config.tlb.ways),
      miss_queue_(config.memory.miss_queue)
{
}

void MemorySystem::preload(uint64_t address, uint64_t size)
{
    for (uint64_t line = address >> line_shift_; line <= (address + size - 1) >> line_shift_; line++)
        for (Cache *cache : {&l2_, &l3_})
            if (cache->exists() && cache->find(line) == nullptr)
                cache->fill(cache->victim(line), line, 0);
}

void MemorySystem::fill(const Request &request, Cache &cache, uint64_t block, uint64_t ready)
{
    Cache::Entry &entry = cache.victim(block);
    const Cache::Entry before = entry;
    cache.fill(entry, block, ready);
    fills_.push_back({request.seq, request.cycle, &entry, before, entry.key});
}

MemorySystem::Arrival MemorySystem::bring_line(const Request &request, uint64_t start)
{
    const uint64_t line = line_of(request.address);
    if (const Cache::Entry *held = l2_.find(line))
        return {level_l2, std::max(start + config_.l2.latency, held->ready)};
    Arrival arrival = {level_memory, start + config_.memory.latency};
    if (l3_.exists()) {
        if (const Cache::Entry *held = l3_.find(line))
            arrival = {level_l3, std::max(start + config_.l3.latency, held->ready)};
        else
            fill(request, l3_, line, arrival.cycle);
    }
    fill(request, l2_, line, arrival.cycle);
    return arrival;
}

uint64_t MemorySystem::reload_translation(const Request &request, Cache &erat, uint64_t penalty,
                                          bool &tlb_missed)
{
    const uint64_t page = page_of(request.address);
    uint64_t ready = request.cycle + penalty;
    const Cache::Entry *held = tlb_.find(page);
    tlb_missed = held == nullptr;
    if (tlb_missed) {
        ready += config_.tlb.miss_penalty;
        fill(request, tlb_, page, ready);
    } else {
        ready = std::max(ready, held->ready);
    }
    fill(request, erat, page, ready);
    return ready;
}

uint64_t MemorySystem::fetch_slowly(uint64_t seq, slot &slot, uint64_t address)
{
    const Request request = {seq, slot.fetch, address};
    uint64_t ready = slot.fetch;
    if (ierat_.find(page_of(address)) == nullptr) {
        bool tlb_missed = false;
        ready = reload_translation(request, ierat_, config_.ierat.miss_penalty, tlb_missed);
        slot.signals |= SIGNAL_BIT(SIGNAL_IERAT_MISS) | (tlb_missed ? SIGNAL_BIT(SIGNAL_ITLB_MISS) : 0);
    }
    if (const Cache::Entry *line = l1i_.find(line_of(address)))
        return std::max(ready, line->ready);
    const Arrival arrival = bring_line(request, ready);
    fill(request, l1i_, line_of(address), arrival.cycle);
    slot.signals |= SIGNAL_BIT(SIGNAL_L1I_MISS) | fetch_signals.at(arrival.level);
    return arrival.cycle;
}

uint64_t MemorySystem::translate_data_slowly(uint64_t seq, slot &slot, uint64_t address)
{
    after_last_data_miss_ = seq + 1;
    bool tlb_missed = false;
    const uint64_t ready =
        reload_translation({seq, slot.issue, address}, derat_, config_.derat.miss_penalty, tlb_missed);
    slot.signals |= SIGNAL_BIT(SIGNAL_DERAT_MISS) | (tlb_missed ? SIGNAL_BIT(SIGNAL_DTLB_MISS) : 0);
    return ready;
}

uint64_t MemorySystem::load_slowly(uint64_t seq, slot &slot, uint64_t address, uint64_t translated)
{
    slot.open_misses = static_cast<uint8_t>(std::count_if(
        miss_queue_.begin(), miss_queue_.end(), [&](uint64_t free_at) { return free_at > translated; }));
    if (const Cache::Entry *line = l1d_.find(line_of(address))) {
        slot.signals |= SIGNAL_BIT(SIGNAL_LOAD_HIT) | SIGNAL_BIT(DETAIL_LINE_PENDING);
        return line->ready;
    }
    after_last_data_miss_ = seq + 1;
    const Request request = {seq, slot.issue, address};
    uint64_t &entry_free = *std::min_element(miss_queue_.begin(), miss_queue_.end());
    const Arrival arrival = bring_line(request, std::max(translated, entry_free));
    entry_free = arrival.cycle;
    fill(request, l1d_, line_of(address), arrival.cycle);
    slot.signals |= SIGNAL_BIT(SIGNAL_LOAD_MISS) | load_signals.at(arrival.level);
    return arrival.cycle;
}

uint64_t MemorySystem::load_and_reserve(uint64_t seq, slot &slot, uint64_t address)
{
    const uint64_t ready = load(seq, slot, address);
    if (!slot_has(&slot, SIGNAL_LOAD_HIT) || config_.cpu.pmu == PMU_AMD_IBS ||
        !power_generation_of(static_cast<pmu_generation>(config_.cpu.pmu))->larx_uses_l2)
        return ready;
    slot.signals &= ~SIGNAL_BIT(SIGNAL_LOAD_HIT);
    after_last_data_miss_ = seq + 1;
    slot.signals |= SIGNAL_BIT(SIGNAL_LOAD_MISS) | load_signals.at(level_l2);
    return std::max(ready, slot.issue + config_.l2.latency);
}

void MemorySystem::store_slowly(uint64_t seq, slot &slot, uint64_t address, uint64_t translated)
{
    after_last_data_miss_ = seq + 1;
    const Request request = {seq, slot.issue, address};
    const Arrival arrival = bring_line(request, translated);
    if (config_.memory.store_allocates != 0)
        fill(request, l1d_, line_of(address), arrival.cycle);
    slot.signals |=
        SIGNAL_BIT(SIGNAL_STORE_MISS) | (arrival.level != level_l2 ? SIGNAL_BIT(SIGNAL_STORE_L2_MISS) : 0);
}

void MemorySystem::prefetch(uint64_t seq, slot &slot, uint64_t address)
{
    // A prefetch moves lines as a load does, but nothing waits for it and it is no demand miss.
    struct slot unseen = slot;
    load(seq, unseen, address);
    if (!slot_has(&unseen, SIGNAL_LOAD_HIT))
        slot.signals |= SIGNAL_BIT(DETAIL_PREFETCH_MISS);
}

void MemorySystem::retire(uint64_t seq)
{
    while (!fills_.empty() && fills_.front().seq < seq)
        fills_.pop_front();
}

void MemorySystem::flush(uint64_t seq, uint64_t cycle)
{
    // The pipeline times an access long before it happens. One that the flush forestalls must miss later.
    for (; !fills_.empty() && fills_.back().seq >= seq; fills_.pop_back()) {
        const Fill &last = fills_.back();
        if (last.cycle > cycle && last.entry->key == last.key)
            *last.entry = last.before;
    }
    for (uint64_t &free_at : miss_queue_)
        free_at = std::min(free_at, cycle);
    after_last_data_miss_ = std::min(after_last_data_miss_, seq);
    fetch_page_ = NEVER;
    flush_salt_ += UINT64_C(1) << 45;
}

} // namespace pmusim
