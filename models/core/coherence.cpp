// Keeps the private caches of several cores coherent. A line is either modified in one core or read-only in
// any number. Only a program's data takes part: each core's kernel has data of its own.
#include "models/core/memory_system.h"

namespace pmusim
{

namespace
{

constexpr uint64_t smallest_page = 4096;

} // namespace

void MemorySystem::join(MemorySystem &first)
{
    shared_ = first.shared_;
    shared_->cores.push_back(this);
    has_peers_ = first.has_peers_ = true;
}

// Says whether the line was modified.
bool MemorySystem::snoop_read(uint64_t line)
{
    bool modified = false;
    for (Cache *cache : {&l1d_, &l2_}) {
        if (Cache::Entry *entry = cache->search(line)) {
            unsettle(*cache, *entry);
            modified |= !entry->read_only;
            entry->read_only = true;
        }
    }
    return modified;
}

// Says whether the core had the line.
bool MemorySystem::snoop_write(uint64_t line)
{
    bool held = false;
    for (Cache *cache : {&l1d_, &l2_}) {
        if (Cache::Entry *entry = cache->search(line)) {
            unsettle(*cache, *entry);
            Cache::invalidate(*entry);
            held = true;
        }
    }
    if (held)
        lost_lines_.at(line % lost_lines_.size()) = line;
    return held;
}

// After a miss in the L2. The core that has modified the line keeps a copy, and writes it back to the L3.
bool MemorySystem::read_from_peer(uint64_t line)
{
    uint64_t &lost = lost_lines_.at(line % lost_lines_.size());
    if (lost == line) {
        lost = 0;
        shared_->coherence_misses++;
    }
    bool modified = false;
    for (MemorySystem *peer : shared_->cores)
        modified |= peer != this && peer->snoop_read(line);
    Cache &l3 = shared_->l3;
    if (modified && l3.exists() && l3.find(line) == nullptr)
        l3.fill(l3.victim(line), line, 0, 0, level_l3);
    return modified;
}

// For a store. Returns the cycle by which no other core has a copy.
uint64_t MemorySystem::take_ownership(uint64_t line, uint64_t start)
{
    bool owned = false;
    for (Cache *cache : {&l1d_, &l2_}) {
        if (Cache::Entry *entry = cache->search(line)) {
            owned |= !entry->read_only;
            entry->read_only = false;
        }
    }
    bool taken = false;
    for (MemorySystem *peer : shared_->cores)
        taken |= !owned && peer != this && peer->snoop_write(line);
    return taken ? start + config_.memory.peer_latency : 0;
}

// ---- Reservations

void MemorySystem::set_reservation(uint64_t line)
{
    shared_->reservations += static_cast<uint32_t>(line != NEVER) - static_cast<uint32_t>(has_reservation());
    reservation_ = line;
}

// Two processes may map one page at different addresses, so between them only the place in the page is
// compared.
void MemorySystem::break_reservations(uint64_t address)
{
    for (MemorySystem *peer : shared_->cores) {
        if (peer == this || !peer->has_reservation())
            continue;
        const uint64_t difference = (peer->reservation_ ^ line_of(address)) << line_shift_;
        if (difference == 0 || (difference >> space_shift != 0 && difference % smallest_page == 0))
            peer->set_reservation(NEVER);
    }
}

// At completion, or two cores whose stcx. were both still in flight could fail each other for ever.
void MemorySystem::follow_reservations(const span &span)
{
    if (space_ == 0 || (shared_->reservations == 0 && after_last_larx_ <= span.first))
        return;
    for (uint64_t seq = span.first; seq < span.completed; seq++) {
        const slot &slot = *span_slot(&span, seq);
        const bool conditional = slot_has(&slot, SIGNAL_STCX);
        if (slot_has(&slot, SIGNAL_STORE) && (!conditional || has_reservation()))
            break_reservations(slot.record->data_address);
        if (conditional || slot_has(&slot, SIGNAL_LARX))
            set_reservation(conditional ? NEVER : line_of(slot.record->data_address));
    }
}

} // namespace pmusim
