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
    prefetch_lines(guess.segment, 4);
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
    const uint64_t first = state_.seq, count = segment.slots.size(), base = state_.fetched;
    const Backlog::Entry entry = {&segment, records,         first,       first + count,
                                  base,     state_.complete, state_.group};
    if (defers_slots()) {
        backlog_.add() = entry;
    } else {
        backlog_.write(entry);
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
    std::vector<PackedSlot> slots;
    slots.reserve(state_.seq - start.seq);
    for (uint64_t seq = start.seq; seq < state_.seq; seq++) {
        const slot &slot = slot_of(seq);
        // The units' calendars reach only so far, and what they make of an op beyond that depends on the
        // time.
        if (slot.complete - slot.dispatch > longest_snapshot)
            return;
        slots.push_back(pack_slot(slot, start.fetched, start.group));
    }
    Segment &segment = segments_.add(name, slots);
    Arena &arena = segments_.arena();
    segment.groups = state_.group - start.group;
    segment.decisions = load_order_.decisions_since(decided, arena);
    segment.outcomes = arena.copy(access_log_.entries());
    segment.next_fetch = state_.next_fetch - start.fetched;
    segment.fetched = state_.fetched - start.fetched;
    segment.dispatch = state_.dispatch - start.fetched;
    segment.complete = state_.complete - start.fetched;
    segment.end = *boundary_;
    segment.snapshot = arena.copy(snapshot_.words()).begin();
}

// Replays the next segment if it can. If it cannot because the segment is new, gives the name to remember it
// by.
bool Pipeline::try_replay(Path &path, Segment *&likely, const record *records, Budget &budget,
                          std::optional<SegmentName> &unknown)
{
    predictor_.prefetch(path);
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
        if (segment == nullptr || !fits(*segment, budget))
            break;
        Fingerprint difference;
        if (const std::optional<size_t> other = load_order_.repeat(segment->decisions)) {
            difference.add(*other, 0);
        } else if (!repeat_accesses(*segment, records, preview, difference)) {
            load_order_.take_back(segment->decisions);
        } else {
            likely = segment;
            replay(*segment, records, budget);
            memory_.take_fetches(path.fetches);
            memory_.take_accesses(preview.hits.data(), preview.hits_end);
            return true;
        }
        // After a wrong guess from further on, the search starts at the root.
        difference.add(key);
        key = segment->name.key == key ? difference.value() : key;
    }
    for (size_t number = path.branches.size(); number-- > 0;)
        predictor_.take_back(records[path.branches[number]]);
    stores_.addresses() = addresses;
    return false;
}

// All that points to a path or a segment lets go of it first.
void Pipeline::forget_segments()
{
    catch_up();
    backlog_.write_all();
    memory_.end_fetch_epoch();
    segments_.clear();
}

// There are at least MAX_LOOKAHEAD records. False if the budget or a retiming has stopped it.
bool Pipeline::schedule_segment(const record *records, Budget &budget)
{
    if (segments_.is_full())
        forget_segments();
    access_log_.open(state_.seq);
    const bool goes_on = replay_or_simulate(records, budget);
    access_log_.close();
    return goes_on;
}

bool Pipeline::replay_or_simulate(const record *records, Budget &budget)
{
    const Segment *previous = last_replayed_;
    const Boundary boundary = boundary_.value_or(Boundary{});
    Guess guess = previous != nullptr ? previous->sequel : Guess{};
    if (const uint64_t look = Segments::look_of(records); look != guess.look) {
        guess = segments_.guess(look, boundary);
        prefetch(guess);
    }
    Path *path = segments_.find_path(records, code_version_, guess.path);
    std::optional<SegmentName> unknown;
    const bool hits = path != nullptr && memory_.preview_fetches(path->fetches, state_.fetched);
    if (hits && owes_snapshot_)
        take_snapshot();
    const bool replayed = hits && boundary_ && try_replay(*path, guess.segment, records, budget, unknown);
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
