// Takes instructions a segment at a time, and copies the timing of a segment that has been seen before.
// The caches, the predictor and the stores' addresses are always kept up to date. The rest of the state is
// left behind during a replay, and is restored from the last segment's snapshot when the stages are needed.
#include "models/core/host_cache.h"
#include "models/core/pipeline.h"

namespace pmusim
{

namespace
{

__attribute__((always_inline)) inline void prefetch(const Guess &guess)
{
    prefetch_lines(guess.segment, 5);
    prefetch_lines(guess.path, 8);
}

} // namespace

bool Pipeline::fits(const Segment &segment, const Budget &budget) const
{
    return state_.fetched + segment.fetched <= budget.cycle &&
           state_.fetched + segment.complete < next_stall_ &&
           ((segment.signals & budget.watched) == 0 || segment.events < budget.events);
}

void Pipeline::replay(const Segment &segment, const record *records, Budget &budget)
{
    const uint64_t first = state_.seq, count = segment.slots.size() - 1, base = state_.fetched;
    if (defers_slots()) {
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
    segment.outcomes = access_log_.entries();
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
    if (likely != nullptr)
        prefetch_lines(likely->fetches.hits.data(), 3);
    const StoreQueue::Addresses addresses = stores_.addresses().copy();
    Preview preview; // NOLINT(*-member-init)
    Fingerprint summary;
    summary.add(preview_accesses(path, records, preview, defers_slots() ? nullptr : likely));
    summary.add(path.code);
    summary.add(records->address, state_.fetch_line);
    summary.add(boundary_->state);
    if (likely != nullptr)
        prefetch(likely->sequel);
    predictor_.follow(path, records, summary);
    const Fingerprint::Value root = summary.value();
    Segment *segment = likely != nullptr && likely->name.root == root ? likely : segments_.find(root);
    for (Fingerprint::Value key = root;; segment = segments_.find(key)) {
        if (segment == nullptr)
            unknown = {root, key};
        if (segment == nullptr || !fits(*segment, budget) ||
            !memory_.preview_fetches(segment->fetches, state_.fetched))
            break;
        Fingerprint difference;
        if (const std::optional<size_t> other = load_order_.repeat(segment->decisions)) {
            difference.add(*other, 0);
        } else if (!repeat_accesses(*segment, records, preview, difference)) {
            load_order_.take_back(segment->decisions);
        } else {
            likely = segment;
            replay(*segment, records, budget);
            memory_.take_fetches(segment->fetches);
            memory_.take_accesses(preview.hits.data(), preview.hits_end);
            return true;
        }
        // After a wrong guess from further on, the search starts at the root.
        difference.add(key);
        key = segment->name.key == key ? difference.value() : key;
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
    if (owes_snapshot_)
        take_snapshot();
    const Segment *previous = last_replayed_;
    const Boundary boundary = boundary_.value_or(Boundary{});
    Guess guess = previous != nullptr ? previous->sequel : Guess{};
    if (const uint64_t look = Segments::look_of(records); look != guess.look) {
        guess = segments_.guess(look, boundary);
        prefetch(guess);
    }
    const Path *path = segments_.find_path(records, code_version_, guess.path);
    std::optional<SegmentName> unknown;
    access_log_.open(state_.seq);
    const bool replayed =
        boundary_ && path != nullptr && try_replay(*path, guess.segment, records, budget, unknown);
    segments_.learn(guess, boundary, previous);
    if (replayed) {
        access_log_.close();
        segments_.count_hit();
        return true;
    }
    segments_.count_miss(state_.seq);
    catch_up();
    const State start = state_;
    const uint64_t decided = load_order_.decided(), stall = next_stall_;
    const bool goes_on = simulate(records, path != nullptr ? path->length : uint32_t{MAX_LOOKAHEAD}, budget);
    access_log_.close();
    if (!goes_on)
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
