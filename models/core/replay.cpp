// Takes instructions a segment at a time, and copies the timing of a segment that has been seen before.
// The caches, the predictor and the stores' addresses are always kept up to date. The rest of the state is
// left behind during a replay, and is restored from the last segment's snapshot when the stages are needed.
#include "models/core/pipeline.h"

namespace pmusim
{

namespace
{

// Into the host's cache, from any address. Returns the address after them.
const void *prefetch_lines(const void *start, size_t count)
{
    auto address = reinterpret_cast<uintptr_t>(start);
#pragma GCC unroll 8
    for (size_t line = 0; line < count; line++, address += 64)
        __builtin_prefetch(reinterpret_cast<const void *>(address));
    return reinterpret_cast<const void *>(address);
}

__attribute__((always_inline)) inline void prefetch(const Guess &guess)
{
    prefetch_lines(guess.segment, 4);
    prefetch_lines(guess.path, 8);
}

} // namespace

// Shows the path's accesses to the store queue, looks them up in the caches, and sums up the answers. False
// if one may miss. Meanwhile the host fetches the slots of `likely`, or else the next records.
bool Pipeline::preview_accesses(const Path &path, const record *records, MemorySystem::Preview &hits,
                                Fingerprint &summary, const Segment *likely)
{
    StoreQueue::View view = {stores_.addresses().next,
                             boundary_ ? boundary_->live_stores : stores_.live(state_.dispatch)};
    MemorySystem::Hit *cursor = hits.accesses.data();
    const auto preview = [&](const record &access, uint32_t traits) __attribute__((always_inline)) {
        const uint64_t place =
            Path::most_branches + Path::offset_of(access, records); // below: the predictor's
        const auto outlook =
            memory_.preview_access(access, (traits & IS_STORE) != 0, state_.fetched, hits, cursor);
        if (outlook == MemorySystem::may_miss)
            return false;
        if (outlook != MemorySystem::hits_a_line)
            summary.add(place, outlook);
        if ((traits & IS_LOAD) != 0)
            stores_.sum_up_source(access, view, place, summary);
        if ((traits & IS_STORE) != 0) {
            stores_.note(access, view.next++);
            view.reach++;
        }
        return true;
    };
    const void *ahead =
        likely != nullptr ? static_cast<const void *>(likely->slots.data()) : records + path.length;
    for (const Path::Offset *offset = path.accesses(); *offset != Path::no_offset; offset++) {
        ahead = prefetch_lines(ahead, 1);
        const record &access = Path::record_at(records, *offset);
        const uint32_t traits = access.decoded.traits & (IS_LOAD | IS_STORE | IS_PREFETCH);
        if (!(__builtin_expect(traits == IS_LOAD, 1) ? preview(access, IS_LOAD)
              : traits == IS_STORE                   ? preview(access, IS_STORE)
                                                     : traits != 0 && preview(access, traits)))
            return false;
    }
    stores_.addresses().next = view.next;
    return memory_.end_preview(hits, cursor);
}

// A snapshot waits until the next segment is known to hit, since misses come in runs.
bool Pipeline::find_boundary(const StoreQueue::Addresses &before_preview)
{
    if (owes_snapshot_) {
        const StoreQueue::Addresses previewed = std::exchange(stores_.addresses(), before_preview);
        take_snapshot();
        stores_.addresses() = previewed;
    }
    return boundary_.has_value();
}

bool Pipeline::fits(const Segment &segment, const Budget &budget) const
{
    return state_.fetched + segment.fetched <= budget.cycle &&
           state_.fetched + segment.complete < next_stall_ &&
           ((segment.signals & budget.watched) == 0 || segment.events < budget.events);
}

void Pipeline::replay(const Segment &segment, const record *records, bool needs_slots, Budget &budget)
{
    const uint64_t first = state_.seq, count = segment.slots.size() - 1, base = state_.fetched;
    if (!needs_slots && defers_slots()) {
        backlog_.add() = {&segment, records, first, first + count, base, state_.group};
    } else {
        backlog_.write({&segment, records, first, first + count, base, state_.group});
        for (uint64_t seq = first; slot_has(&slot_of(seq), DETAIL_JOINS_GROUP); seq--)
            slot_of(seq - 1).complete = slot_of(seq).complete;
    }
    state_.seq += count;
    state_.group += segment.groups;
    state_.fetch_line = records[count - 1].address & line_mask_;
    state_.next_fetch = base + segment.next_fetch;
    state_.fetched = base + segment.fetched;
    state_.dispatch = base + segment.dispatch;
    state_.complete = base + segment.complete;
    memory_.note_signals(segment.signals, state_.seq);
    budget.spend((segment.signals & budget.watched) != 0 ? segment.events : 0);
    boundary_ = segment.end;
    last_replayed_ = &segment;
    replayed_ += count;
}

// The instructions from `start.seq` on have just been through the stages, and a snapshot has been taken.
void Pipeline::remember(SegmentName name, const State &start, uint64_t decided)
{
    if (state_.complete - start.fetched > PackedSlot::most_cycles)
        return;
    Segment segment;
    segment.name = name;
    segment.slots.reserve(state_.seq - start.seq + 1);
    for (uint64_t seq = start.seq, line = start.fetch_line; seq < state_.seq; seq++) {
        const slot &slot = slot_of(seq);
        if (slot.fetch_delay != 0 || slot_has(&slot, SIGNAL_L1I_MISS) || slot_has(&slot, SIGNAL_IERAT_MISS))
            return;
        if (std::exchange(line, slot.record->address & line_mask_) != (slot.record->address & line_mask_))
            segment.fetches.lines.push_back(line);
        // The units' calendars reach only so far, and what they make of an op beyond that depends on the
        // time.
        if (slot.complete - slot.dispatch > longest_snapshot)
            return;
        segment.add(pack_slot(slot, start.fetched, start.group));
    }
    // Only the last fetch from a line leaves a trace.
    std::vector<uint64_t> &lines = segment.fetches.lines;
    for (auto line = lines.end(); line != lines.begin(); --line) {
        const auto kept = std::remove(lines.begin(), line - 1, line[-1]);
        line = lines.erase(kept, line - 1) + 1;
    }
    segment.slots.emplace_back(); // for unpack_slots()
    segment.groups = state_.group - start.group;
    segment.decisions = load_order_.decisions_since(decided);
    segment.next_fetch = state_.next_fetch - start.fetched;
    segment.fetched = state_.fetched - start.fetched;
    segment.dispatch = state_.dispatch - start.fetched;
    segment.complete = state_.complete - start.fetched;
    segment.end = *boundary_;
    segment.snapshot = snapshot_.words();
    segments_.add(std::move(segment));
}

// Replays the next segment if it can. If it cannot because the segment is new, gives the name to remember it
// by.
bool Pipeline::try_replay(const Path &path, Segment *&likely, const record *records, Budget &budget,
                          std::optional<SegmentName> &unknown)
{
    predictor_.prefetch(path);
    if (likely != nullptr) {
        prefetch_lines(likely->fetches.hits.data(), 4);
        prefetch_lines(likely->decisions.data(), 2);
    }
    const StoreQueue::Addresses addresses = stores_.addresses().copy();
    MemorySystem::Preview hits; // NOLINT(*-member-init)
    Fingerprint summary;
    summary.add(path.code);
    summary.add(records->address, state_.fetch_line);
    if (!preview_accesses(path, records, hits, summary, defers_slots() ? nullptr : likely) ||
        !find_boundary(addresses)) {
        stores_.addresses() = addresses;
        return false;
    }
    summary.add(boundary_->state);
    if (likely != nullptr)
        prefetch(likely->sequel);
    predictor_.follow(path, records, summary);
    SegmentName name = {summary.value(), summary.value()};
    Segment *segment =
        likely != nullptr && likely->name.root == name.root ? likely : segments_.find(name.key);
    for (;; segment = segments_.find(name.key)) {
        if (segment == nullptr)
            unknown = name;
        if (segment == nullptr || !fits(*segment, budget) ||
            !memory_.preview_fetches(segment->fetches, state_.fetched))
            break;
        const size_t agreed = load_order_.repeat(segment->decisions);
        if (agreed == segment->decisions.size()) {
            const uint64_t first = state_.seq;
            likely = segment;
            replay(*segment, records, hits.trainer_count != 0, budget);
            memory_.take(segment->fetches, hits, {records, first, slots_.data(), ring_mask_});
            return true;
        }
        // After a wrong guess from further on, the search starts at the root.
        if (segment->name.key == name.key) {
            summary = {};
            summary.add(name.key);
            summary.add(agreed, 0);
            name.key = summary.value();
        }
    }
    for (uint32_t number = path.branch_count; number-- > 0;)
        predictor_.take_back(records[path.branches[number]]);
    stores_.addresses() = addresses;
    return false;
}

// There are at least MAX_LOOKAHEAD records. False if the budget or a retiming has stopped it.
bool Pipeline::schedule_segment(const record *records, Budget &budget)
{
    if (segments_.is_full()) {
        catch_up();
        backlog_.write_all();
        segments_.clear();
        predictor_.forget_paths();
    }
    const Segment *previous = last_replayed_;
    const Boundary boundary = boundary_.value_or(Boundary{});
    Guess guess = previous != nullptr ? previous->sequel : Guess{};
    if (const uint64_t look = Segments::look_of(records); look != guess.look) {
        guess = segments_.guess(look, boundary);
        prefetch(guess);
    }
    const Path *path = segments_.find_path(records, code_version_, guess.path);
    std::optional<SegmentName> unknown;
    const bool replayed = (boundary_ || owes_snapshot_) && path != nullptr &&
                          try_replay(*path, guess.segment, records, budget, unknown);
    segments_.learn(guess, boundary, previous);
    if (replayed) {
        segments_.count_hit();
        return true;
    }
    segments_.count_miss(state_.seq);
    catch_up();
    const State start = state_;
    const uint64_t decided = load_order_.decided(), stall = next_stall_;
    if (!simulate(records, path != nullptr ? path->length : uint32_t{MAX_LOOKAHEAD}, budget))
        return false;
    owes_snapshot_ = path != nullptr;
    if (unknown)
        take_snapshot();
    if (unknown && boundary_ && stall == next_stall_)
        remember(*unknown, start, decided);
    return true;
}

// Which completions wait for a sibling or for each other is drawn for each instruction, so they never repeat.
bool Pipeline::may_repeat(const Budget &budget) const
{
    constexpr uint64_t too_close = 32; // cycles or events
    return !irregular_ && !shared_ && segments_.is_worth_a_look(state_.seq) &&
           state_.next_fetch + too_close < budget.cycle && too_close < budget.events;
}

uint32_t Pipeline::schedule(const record *records, uint32_t count, Budget budget, bool may_leave)
{
    const uint64_t first = state_.seq, most = std::min(count, Budget::max_step);
    uint32_t taken = 0;
    for (; taken < most; taken = static_cast<uint32_t>(state_.seq - first)) {
        const bool repeats = may_repeat(budget);
        if (repeats && most - taken >= MAX_LOOKAHEAD) {
            if (!schedule_segment(records + taken, budget))
                break;
        } else {
            if (!repeats || (most == count && !may_leave))
                simulate(records + taken, most - taken, budget);
            else
                is_waiting_ = most == count;
            break;
        }
    }
    return static_cast<uint32_t>(state_.seq - first);
}

} // namespace pmusim
