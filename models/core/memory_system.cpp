#include "models/core/memory_system.h"

namespace pmusim
{

namespace
{

constexpr uint64_t bus_ticks = 16; // in a cycle, since a line need not take a whole number of cycles

Cache make_cache(const chip_config &config, const cache_config &cache)
{
    return {cache.size / config.memory.line_size, std::max<uint64_t>(cache.ways, 1), config.memory.line_size};
}

uint64_t line_ticks(const chip_config &config, uint64_t bandwidth)
{
    return bandwidth == 0 ? 0 : (config.memory.line_size * bus_ticks + bandwidth / 2) / bandwidth;
}

// Indexed by Level.
constexpr std::array<uint64_t, 4> fetch_signals = {
    SIGNAL_BIT(SIGNAL_INST_FROM_L2),
    SIGNAL_BIT(SIGNAL_INST_L2_MISS) | SIGNAL_BIT(SIGNAL_INST_FROM_L3),
    SIGNAL_BIT(SIGNAL_INST_L2_MISS) | SIGNAL_BIT(SIGNAL_INST_FROM_MEMORY),
    SIGNAL_BIT(SIGNAL_INST_L2_MISS),
};
constexpr std::array<uint64_t, 4> load_signals = {
    SIGNAL_BIT(SIGNAL_DATA_FROM_L2),
    SIGNAL_BIT(SIGNAL_DATA_L2_MISS) | SIGNAL_BIT(SIGNAL_DATA_FROM_L3),
    SIGNAL_BIT(SIGNAL_DATA_L2_MISS) | SIGNAL_BIT(SIGNAL_DATA_FROM_MEMORY),
    SIGNAL_BIT(SIGNAL_DATA_L2_MISS),
};
constexpr std::array<uint64_t, 4> source_details = {0, SIGNAL_BIT(DETAIL_LINE_FROM_L3),
                                                    SIGNAL_BIT(DETAIL_LINE_FROM_MEMORY),
                                                    SIGNAL_BIT(DETAIL_LINE_FROM_PEER)};

constexpr uint64_t line_signals = load_signals[0] | load_signals[1] | load_signals[2] | source_details[1] |
                                  source_details[2] | source_details[3] | SIGNAL_BIT(SIGNAL_LOAD_HIT) |
                                  SIGNAL_BIT(SIGNAL_LOAD_MISS) | SIGNAL_BIT(SIGNAL_STORE_MISS) |
                                  SIGNAL_BIT(SIGNAL_STORE_L2_MISS) | SIGNAL_BIT(DETAIL_LINE_PENDING) |
                                  SIGNAL_BIT(DETAIL_PREFETCH_MISS);
constexpr uint64_t page_signals =
    SIGNAL_BIT(SIGNAL_DERAT_MISS) | SIGNAL_BIT(SIGNAL_DTLB_MISS) | SIGNAL_BIT(DETAIL_PAGE_PENDING);

} // namespace

MemorySystem::MemorySystem(const chip_config &config)
    : config_(config), line_shift_(__builtin_ctzll(config.memory.line_size)),
      page_shift_(__builtin_ctzll(config.memory.page_size)),
      line_ticks_{line_ticks(config, config.l2.bandwidth), line_ticks(config, config.l3.bandwidth),
                  line_ticks(config, config.memory.bandwidth)},
      l1i_(make_cache(config, config.l1i)), l1d_(make_cache(config, config.l1d)),
      l2_(make_cache(config, config.l2)),
      ierat_(config.ierat.entries, config.ierat.ways, config.memory.page_size),
      derat_(config.derat.entries, config.derat.ways, config.memory.page_size),
      tlb_(config.tlb.entries, config.tlb.ways, config.memory.page_size), recent_fetches_(l1i_, ierat_),
      recent_accesses_(l1d_, derat_), settled_(config.memory.line_size), prefetchers_(config),
      miss_queue_(config.memory.miss_queue),
      shared_(std::make_shared<SharedMemory>(make_cache(config, config.l3)))
{
    shared_->cores.push_back(this);
}

void MemorySystem::preload(uint64_t address, uint64_t size)
{
    for (uint64_t line = address >> line_shift_; line <= (address + size - 1) >> line_shift_; line++)
        for (Cache *cache : {&l2_, &shared_->l3})
            if (cache->exists() && cache->find(line) == nullptr)
                cache->fill(cache->victim(line), line, 0, 0, level_l2);
}

// ---- Requests

// Before an entry is replaced or changed.
void MemorySystem::unsettle(const Cache &cache, const Cache::Entry &entry)
{
    if (&cache == &l1d_)
        settled_.remove(~entry.key);
    else if (&cache == &derat_)
        settled_.clear();
}

Cache::Entry &MemorySystem::fill(const Request &request, Cache &cache, uint64_t block, uint64_t ready,
                                 Level source)
{
    if (&cache == &l1i_ || &cache == &ierat_)
        end_fetch_epoch();
    Cache::Entry &entry = cache.victim(block);
    youngest_ = std::max(youngest_, request.seq);
    unsettle(cache, entry);
    fills_.push_back({youngest_, request, &cache, &entry, entry, cache.key_of(block)});
    cache.fill(entry, block, request.cycle, ready, source);
    entry.read_only = is_coherent();
    return entry;
}

void MemorySystem::cancel(Fill &fill)
{
    Cache::Entry *entry = std::exchange(fill.entry, nullptr);
    if (entry->key != fill.key)
        return;
    miss_queue_.move(entry->ready, fill.request.cycle);
    settled_.clear();
    Cache::invalidate(*entry);
}

// A block that will be asked for only after this request is not there, and the later request is cancelled.
Cache::Entry *MemorySystem::find_in_time(const Request &request, Cache &cache, uint64_t block)
{
    Cache::Entry *entry = cache.find(block);
    if (entry == nullptr || entry->ready - entry->lead <= request.cycle || request.asker != Asker::data)
        return entry;
    const auto later =
        std::find_if(fills_.rbegin(), fills_.rend(), [&](const Fill &fill) { return fill.entry == entry; });
    if (later == fills_.rend() || later->request.cycle <= request.cycle ||
        later->request.asker == Asker::fetch)
        return entry;
    overtaken_.push_back(later->request.seq);
    cancel(*later);
    return nullptr;
}

uint64_t MemorySystem::cross_bus(Level level, uint64_t start)
{
    const uint64_t ticks = line_ticks_.at(level);
    return ticks == 0 ? start : buses_.at(level).reserve(start * bus_ticks, ticks) / bus_ticks;
}

// The arrival is when a load that started at `start` could use the line.
MemorySystem::Arrival MemorySystem::bring_to_l2(const Request &request, uint64_t start)
{
    const uint64_t line = line_of(request.address);
    if (const Cache::Entry *held = find_in_time(request, l2_, line)) {
        const uint64_t hit = start + config_.l2.latency;
        return {level_l2, held->ready > hit ? held->source : level_l2, std::max(hit, held->ready)};
    }
    Arrival arrival{};
    Cache &l3 = shared_->l3;
    // Misses often come in sequence, and the host seldom has these sets in its own cache.
    l2_.prefetch_set(line + 2);
    if (l3.exists())
        l3.prefetch_set(line + 2);
    if (is_coherent() && read_from_peer(line)) {
        arrival = {level_peer, level_peer, start + config_.memory.peer_latency};
    } else if (const Cache::Entry *held = l3.exists() ? find_in_time(request, l3, line) : nullptr) {
        const uint64_t hit = cross_bus(level_l3, start) + config_.l3.latency;
        // A core whose clock is ahead may have asked for it, and this one need not wait for that.
        const uint64_t ready =
            has_peers_ ? std::min(held->ready, start + config_.memory.latency) : held->ready;
        arrival = {level_l3, ready > hit ? level_memory : level_l3, std::max(hit, ready)};
    } else {
        arrival = {level_memory, level_memory, cross_bus(level_memory, start) + config_.memory.latency};
        if (l3.exists())
            fill(request, l3, line, arrival.cycle, level_memory);
    }
    fill(request, l2_, line, arrival.cycle, arrival.source);
    return arrival;
}

MemorySystem::Arrival MemorySystem::bring_to_l1(const Request &request, uint64_t start)
{
    const uint64_t entry_free = miss_queue_.best_for(start);
    miss_queue_.move(entry_free, NEVER);
    const Arrival arrival = bring_to_l2(request, cross_bus(level_l2, std::max(start, entry_free)));
    miss_queue_.move(NEVER, arrival.cycle);
    fill(request, l1d_, line_of(request.address), arrival.cycle, arrival.source).prefetched =
        request.asker == Asker::prefetcher;
    return arrival;
}

// Prefetches go by effective address, and need no translation.
void MemorySystem::train_prefetchers(const Request &request, const record &record, uint64_t start,
                                     bool missed)
{
    if (request.seq == repeated_ || (record.decoded.traits & IS_PREFETCH) != 0)
        return;
    prefetchers_.train(record, request.address, missed, [&](uint64_t address, bool into_l1) {
        const Request ahead = {request.seq, request.cycle, address, Asker::prefetcher};
        if (!into_l1)
            bring_to_l2(ahead, start);
        else if (l1d_.find(line_of(address)) == nullptr)
            bring_to_l1(ahead, start);
    });
}

// ---- Translation

uint64_t MemorySystem::reload_translation(const Request &request, Cache &erat, uint64_t penalty,
                                          bool &tlb_missed)
{
    const uint64_t page = page_of(request.address);
    uint64_t ready = request.cycle + penalty;
    const Cache::Entry *held = find_in_time(request, tlb_, page);
    tlb_missed = held == nullptr;
    if (tlb_missed) {
        ready += config_.tlb.miss_penalty;
        fill(request, tlb_, page, ready, level_l2);
    } else {
        ready = std::max(ready, held->ready);
    }
    fill(request, erat, page, ready, level_l2);
    return ready;
}

uint64_t MemorySystem::translate_data(const Request &request, AccessOutcome &outcome)
{
    if (const Cache::Entry *page = find_in_time(request, derat_, page_of(request.address))) {
        outcome.signals |= page->ready > request.cycle ? SIGNAL_BIT(DETAIL_PAGE_PENDING) : 0;
        return std::max(request.cycle, page->ready);
    }
    bool tlb_missed = false;
    const uint64_t ready = reload_translation(request, derat_, config_.derat.miss_penalty, tlb_missed);
    after_last_page_miss_ = std::max(after_last_page_miss_, request.seq + 1);
    outcome.signals |= SIGNAL_BIT(SIGNAL_DERAT_MISS) | (tlb_missed ? SIGNAL_BIT(SIGNAL_DTLB_MISS) : 0);
    return ready;
}

// ---- Accesses

uint64_t MemorySystem::fetch(uint64_t seq, slot &slot, uint64_t address)
{
    const Request request = {seq, slot.fetch, address, Asker::fetch};
    uint64_t ready = slot.fetch;
    Cache::Entry *page = ierat_.find(page_of(address));
    if (page == nullptr) {
        bool tlb_missed = false;
        ready = reload_translation(request, ierat_, config_.ierat.miss_penalty, tlb_missed);
        slot.signals |= SIGNAL_BIT(SIGNAL_IERAT_MISS) | (tlb_missed ? SIGNAL_BIT(SIGNAL_ITLB_MISS) : 0);
    }
    if (Cache::Entry *line = l1i_.find(line_of(address))) {
        if (page != nullptr)
            recent_fetches_[address] = {line, page};
        return std::max(ready, line->ready);
    }
    const Arrival arrival = bring_to_l2(request, ready);
    fill(request, l1i_, line_of(address), arrival.cycle, arrival.source);
    slot.signals |= SIGNAL_BIT(SIGNAL_L1I_MISS) | fetch_signals.at(arrival.level);
    return arrival.cycle;
}

// Whether the page and the line are both at hand, and there is nothing more to do.
bool MemorySystem::hits(const record &record, bool writes, uint64_t issue)
{
    const uint64_t address = record.data_address;
    Hit hit = {l1d_.find(line_of(address)), derat_.find(page_of(address))};
    if (hit.line == nullptr || hit.page == nullptr)
        return false;
    recent_accesses_[address] = hit;
    return access_will_hit(record, writes, issue, hit);
}

uint64_t MemorySystem::load_line(const Request &request, const record &record, AccessOutcome &outcome)
{
    const uint64_t translated = translate_data(request, outcome);
    const uint64_t hit = translated + config_.l1d.latency;
    Cache::Entry *line = find_in_time(request, l1d_, line_of(request.address));
    if (line == nullptr || line->ready > hit)
        outcome.open_misses = miss_queue_.busy_after(translated);
    if (line == nullptr) {
        const Arrival arrival = bring_to_l1(request, translated);
        after_last_load_miss_ = std::max(after_last_load_miss_, request.seq + 1);
        outcome.signals |=
            SIGNAL_BIT(SIGNAL_LOAD_MISS) | load_signals.at(arrival.level) | source_details.at(arrival.source);
        train_prefetchers(request, record, translated, true);
        return arrival.cycle;
    }
    const uint64_t ready = std::max(hit, line->ready);
    if (ready > hit)
        outcome.signals |= SIGNAL_BIT(DETAIL_LINE_PENDING) | source_details.at(line->source);
    if (std::exchange(line->prefetched, false))
        train_prefetchers(request, record, translated, false);
    return ready;
}

// Returns the cycle in which the value can be used.
uint64_t MemorySystem::load(Request request, const record &record, AccessOutcome &outcome)
{
    uint64_t ready = load_line(request, record, outcome);
    if (crosses_line(record)) {
        const uint64_t first_line = outcome.signals & line_signals;
        request.address += record.data_size - 1;
        ready = std::max(ready, load_line(request, record, outcome)) + config_.latency.line_crossing;
        // One load is one event, with one source.
        if ((first_line & SIGNAL_BIT(SIGNAL_LOAD_MISS)) != 0)
            outcome.signals = (outcome.signals & ~line_signals) | first_line;
    }
    note_overtaking(outcome);
    return ready;
}

uint64_t MemorySystem::load_and_reserve(const Request &request, const record &record, AccessOutcome &outcome)
{
    const uint64_t ready = load(request, record, outcome);
    after_last_larx_ = std::max(after_last_larx_, request.seq + 1);
    if (outcome.has(SIGNAL_LOAD_MISS) || config_.memory.larx_uses_l2 == 0)
        return ready;
    after_last_load_miss_ = std::max(after_last_load_miss_, request.seq + 1);
    outcome.signals |= SIGNAL_BIT(SIGNAL_LOAD_MISS) | load_signals.at(level_l2);
    return std::max(ready, request.cycle + config_.l2.latency);
}

MemorySystem::Stored MemorySystem::store_line(const Request &request, const record &record,
                                              AccessOutcome &outcome)
{
    const uint64_t translated = translate_data(request, outcome);
    if (Cache::Entry *line = find_in_time(request, l1d_, line_of(request.address))) {
        const Stored stored = {translated, line->ready};
        if (line->ready > translated + config_.l1d.latency && !outcome.has(SIGNAL_LOAD_MISS))
            outcome.signals |= SIGNAL_BIT(DETAIL_LINE_PENDING) | source_details.at(line->source);
        if (std::exchange(line->prefetched, false))
            train_prefetchers(request, record, translated, false);
        return stored;
    }
    const Arrival arrival = config_.memory.store_allocates != 0 ? bring_to_l1(request, translated)
                                                                : bring_to_l2(request, translated);
    after_last_store_miss_ = std::max(after_last_store_miss_, request.seq + 1);
    outcome.signals |= SIGNAL_BIT(SIGNAL_STORE_MISS) | source_details.at(arrival.source) |
                       (arrival.level != level_l2 ? SIGNAL_BIT(SIGNAL_STORE_L2_MISS) : 0);
    train_prefetchers(request, record, translated, true);
    return {translated, arrival.cycle};
}

void MemorySystem::store(Request request, const record &record, AccessOutcome &outcome)
{
    uint64_t translated = request.cycle, writable = request.cycle;
    for (uint32_t lines = crosses_line(record) ? 2 : 1; lines-- > 0;
         request.address += record.data_size - 1) {
        const Stored stored = store_line(request, record, outcome);
        translated = std::max(translated, stored.translated);
        writable = std::max(writable, stored.writable);
        if (is_coherent() && (record.decoded.traits & STORES_ELSEWHERE) == 0)
            writable = std::max(writable, take_ownership(line_of(request.address), stored.translated));
    }
    outcome.translation_delay = translated - request.cycle;
    outcome.write_delay = writable - request.cycle;
    note_overtaking(outcome);
}

// A prefetch instruction moves its line as a load does, but nothing waits for it and it is no demand miss.
void MemorySystem::prefetch(const Request &request, const record &record, AccessOutcome &outcome)
{
    load_line(request, record, outcome);
    note_overtaking(outcome);
    outcome.signals |= outcome.has(SIGNAL_LOAD_MISS) ? SIGNAL_BIT(DETAIL_PREFETCH_MISS) : 0;
    outcome.signals &= ~(SIGNAL_BIT(SIGNAL_LOAD_MISS) | load_signals[0] | load_signals[1] | load_signals[2]);
}

AccessOutcome MemorySystem::access(uint64_t seq, const record &record, uint64_t issue)
{
    const Request request = {seq, issue, record.data_address, Asker::data};
    const uint32_t traits = record.decoded.traits;
    const uint64_t hit = issue + config_.l1d.latency;
    AccessOutcome outcome{};
    if ((traits & IS_PREFETCH) != 0) {
        prefetch(request, record, outcome);
        return outcome;
    }
    if (reserves(traits))
        outcome.load_delay = load_and_reserve(request, record, outcome) - hit;
    else if ((traits & IS_LOAD) != 0 && !hits(record, false, issue))
        outcome.load_delay = load(request, record, outcome) - hit;
    if ((traits & IS_STORE) != 0 && !hits(record, true, issue))
        store(request, record, outcome);
    return outcome;
}

// ---- Taking back

void MemorySystem::withdraw(uint64_t seq, slot &slot)
{
    for (auto fill = fills_.rbegin(); fill != fills_.rend() && fill->youngest >= seq; ++fill)
        if (fill->request.seq == seq && fill->request.asker == Asker::data && fill->entry != nullptr)
            cancel(*fill);
    slot.signals &= ~(line_signals | page_signals);
    repeated_ = seq;
}

void MemorySystem::retire(uint64_t seq)
{
    while (!fills_.empty() && fills_.front().youngest < seq)
        fills_.pop_front();
}

void MemorySystem::flush(uint64_t seq, uint64_t cycle)
{
    end_fetch_epoch();
    // The pipeline times an access long before it happens. One that the flush prevents must miss later.
    for (; !fills_.empty() && fills_.back().youngest >= seq; fills_.pop_back()) {
        const Fill &last = fills_.back();
        if (last.request.cycle > cycle && last.entry != nullptr && last.entry->key == last.key)
            last.cache->restore(*last.entry, last.before);
    }
    miss_queue_.flush(cycle);
    for (SharedUnit &bus : buses_)
        bus.clear();
    for (uint64_t *after : {&after_last_load_miss_, &after_last_store_miss_, &after_last_page_miss_})
        *after = std::min(*after, seq);
    youngest_ = std::min(youngest_, seq);
    settled_.clear();
    repeated_ = NEVER;
}

} // namespace pmusim
