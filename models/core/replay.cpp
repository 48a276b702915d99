// Takes instructions a segment at a time, and copies the timing of a segment that has been seen before.
// The caches, the predictors and the stores' addresses always see every instruction. The rest of the state is
// left behind during a replay, and is restored from the last segment's snapshot when the stages are needed.
#include "models/core/pipeline.h"

#include <cstddef>
#include <cstring>

namespace pmusim
{

namespace
{

// Where segments end depends on the branch rather than on where they began, so that two passes over the same
// code soon agree.
bool ends_segment(const record &branch, const record *first)
{
    constexpr ptrdiff_t shortest = 64, long_enough = 160;
    return &branch >= first + shortest &&
           (&branch >= first + long_enough || (branch.next * 0x9e3779b97f4a7c15) >> 62 == 0);
}

bool is_taken_branch(const record &record)
{
    return record.taken != 0 && record.decoded.instruction_class == CLASS_BRANCH;
}

// 0 if there is no end in sight.
uint32_t segment_length(const record *records)
{
    for (uint32_t length = 1; length <= MAX_LOOKAHEAD; length++)
        if (is_taken_branch(records[length - 1]) && ends_segment(records[length - 1], records))
            return length;
    return 0;
}

// Copies slots, and adds to their records' addresses, their cycles and their groups' numbers.
__attribute__((target_clones("avx2", "default"))) void
shift_slots(slot *to, const slot *from, uint64_t count, uintptr_t records, uint64_t cycles, uint64_t groups)
{
    // A group's number is last, so that it can wrap.
    static_assert(sizeof(slot) == 64 && offsetof(slot, fetch) == 16 && offsetof(slot, group) == 62);
    using Half = uint64_t __attribute__((vector_size(32), aligned(8), may_alias));
    const Half first = {records, 0, cycles, cycles}, second = {cycles, cycles, cycles, groups << 48};
    auto *target = reinterpret_cast<Half *>(to);
    const auto *source = reinterpret_cast<const Half *>(from);
#pragma GCC unroll 4
    for (const Half *end = source + 2 * count; source != end; source += 2, target += 2) {
        target[0] = source[0] + first;
        target[1] = source[1] + second;
    }
}

} // namespace

// Shows the next segment to the predictor and the store queue, looks its data up in the caches, and sums up
// all that its timing depends on. False if it has no end or may miss. Meanwhile the host fetches `likely`.
bool Pipeline::preview(const record *records, MemorySystem::Preview &hits, Fingerprint &summary,
                       const slot *likely)
{
    const uint64_t now = state_.fetched;
    MemorySystem::Hit *cursor = hits.accesses.data();
    const uint64_t oldest_store = stores_.addresses().next - boundary_->live_stores;
    const auto preview_access = [&](const record &access, uint32_t traits) __attribute__((always_inline)) {
        uint64_t answer = memory_.preview_access(access, (traits & IS_STORE) != 0, now, hits, cursor);
        if (answer == MemorySystem::may_miss)
            return answer;
        const uint64_t age = (traits & IS_LOAD) != 0
                                 ? stores_.age_of_source(access, stores_.addresses().next - oldest_store)
                                 : 0;
        if (age != 0)
            answer += age << 16 | uint64_t{StoreQueue::forwarding(stores_.of_age(age), access)} << 8;
        if ((traits & IS_STORE) != 0)
            stores_.note(access);
        return answer;
    };
    // The branches' addresses say which code this is, unless it has changed. A lighter hash tells that.
    uint64_t code = 0;
    summary.add(records->address, state_.fetch_line);
    for (const record *record = records; record != records + MAX_LOOKAHEAD; record++) {
        __builtin_prefetch(likely++);
        std::array<uint64_t, 2> fields; // NOLINT(*-member-init)
        static_assert(sizeof(fields) == sizeof(decoded));
        std::memcpy(fields.data(), &record->decoded, sizeof(fields));
        code = ((code << 23 | code >> 41) ^ fields[0]) * 0x9e3779b97f4a7c15 + fields[1] + record->address;
        if (record->data_size != 0) {
            const uint32_t traits = record->decoded.traits & (IS_LOAD | IS_STORE | IS_PREFETCH);
            uint64_t answer = MemorySystem::may_miss;
            if (traits == IS_LOAD)
                answer = preview_access(*record, IS_LOAD);
            else if (traits == IS_STORE)
                answer = preview_access(*record, IS_STORE);
            else if (traits != 0)
                answer = preview_access(*record, traits);
            code = ~code;
            if (answer != MemorySystem::hits_a_line) {
                if (answer == MemorySystem::may_miss)
                    return false;
                summary.add(code, answer);
            }
        }
        if (record->decoded.instruction_class == CLASS_BRANCH) {
            const uint64_t wrong = predictor_.mispredicts(*record);
            if (__builtin_expect(wrong != 0, 0))
                summary.add(code, wrong);
            if (record->taken == 0)
                continue;
            summary.add(code, record->address);
            if (ends_segment(*record, records)) {
                hits.accesses_end = cursor;
                return true;
            }
        }
    }
    return false;
}

bool Pipeline::fits(const Segment &segment, const Budget &budget) const
{
    return state_.fetched + segment.fetched <= budget.cycle &&
           state_.fetched + segment.complete < next_stall_ &&
           ((segment.signals & budget.watched) == 0 || segment.events < budget.events);
}

void Pipeline::replay(const Segment &segment, const record *records, Budget &budget)
{
    const uint64_t first = state_.seq, count = segment.slots.size(), base = state_.fetched;
    const uint64_t before_wrap = std::min(count, ring_mask_ + 1 - (first & ring_mask_));
    const auto address = reinterpret_cast<uintptr_t>(records);
    shift_slots(&slot_of(first), segment.slots.data(), before_wrap, address, base, state_.group);
    if (before_wrap != count)
        shift_slots(slots_.data(), segment.slots.data() + before_wrap, count - before_wrap, address, base,
                    state_.group);
    for (uint64_t seq = first; slot_has(&slot_of(seq), DETAIL_JOINS_GROUP); seq--)
        slot_of(seq - 1).complete = slot_of(seq).complete;
    state_.seq += count;
    state_.group += segment.slots.back().group;
    state_.fetch_line = records[count - 1].address & line_mask_;
    state_.next_fetch = base + segment.next_fetch;
    state_.fetched = base + segment.fetched;
    state_.dispatch = base + segment.dispatch;
    state_.complete = base + segment.complete;
    memory_.note_signals(segment.signals, state_.seq);
    budget.spend((segment.signals & budget.watched) != 0 ? segment.events : 0);
    boundary_ = segment.end;
    if (last_replayed_ != nullptr)
        last_replayed_->successor = &segment;
    last_replayed_ = &segment;
    replayed_ += count;
}

// The instructions from `start.seq` on have just been through the stages, and a snapshot has been taken.
void Pipeline::remember(Fingerprint::Value key, const State &start, uint64_t decided)
{
    Segment segment;
    segment.key = key;
    segment.slots.reserve(state_.seq - start.seq);
    for (uint64_t seq = start.seq, line = start.fetch_line; seq < state_.seq; seq++) {
        const slot &slot = slot_of(seq);
        if (slot.fetch_delay != 0 || slot_has(&slot, SIGNAL_L1I_MISS) || slot_has(&slot, SIGNAL_IERAT_MISS))
            return;
        if (std::exchange(line, slot.record->address & line_mask_) != (slot.record->address & line_mask_))
            segment.lines.push_back(line);
        // The units' calendars reach only so far, and what they make of an op beyond that depends on the
        // time.
        if (slot.complete - slot.dispatch > longest_snapshot)
            return;
        segment.slots.push_back(slot);
        segment.signals |= slot.signals;
        segment.events += std::max<uint8_t>(slot.ops, 1);
    }
    // Only the last fetch from a line leaves a trace.
    std::vector<uint64_t> &lines = segment.lines;
    for (auto line = lines.end(); line != lines.begin(); --line) {
        const auto kept = std::remove(lines.begin(), line - 1, line[-1]);
        line = lines.erase(kept, line - 1) + 1;
    }
    slot *slots = segment.slots.data();
    shift_slots(slots, slots, segment.slots.size(), -reinterpret_cast<uintptr_t>(slots->record),
                -start.fetched, -uint64_t{start.group});
    segment.decisions = load_order_.decisions_since(decided);
    segment.next_fetch = state_.next_fetch - start.fetched;
    segment.fetched = state_.fetched - start.fetched;
    segment.dispatch = state_.dispatch - start.fetched;
    segment.complete = state_.complete - start.fetched;
    segment.end = *boundary_;
    segment.snapshot = snapshot_.words();
    segments_.add(std::move(segment));
}

// Replays the next segment if it can. If it cannot because the segment is new, gives the key to remember it
// by.
bool Pipeline::try_replay(const record *records, Budget &budget, std::optional<Fingerprint::Value> &unknown)
{
    const uint64_t branches = predictor_.branches();
    const StoreQueue::Addresses addresses = stores_.addresses();
    MemorySystem::Preview hits; // NOLINT(*-member-init)
    const Segment *likely = last_replayed_ != nullptr ? last_replayed_->successor : nullptr;
    if (likely != nullptr) {
        __builtin_prefetch(likely->decisions.data());
        __builtin_prefetch(likely->lines.data());
        __builtin_prefetch(likely->successor);
        __builtin_prefetch(reinterpret_cast<const char *>(likely->successor) + 64);
    }
    Fingerprint summary;
    summary.add(boundary_->state);
    for (bool looking =
             preview(records, hits, summary, likely != nullptr ? likely->slots.data() : slots_.data());
         looking;) {
        const Segment *segment =
            likely != nullptr && likely->key == summary.value() ? likely : segments_.find(summary.value());
        if (segment == nullptr)
            unknown = summary.value();
        if (segment == nullptr || !fits(*segment, budget) ||
            !memory_.preview_fetches(segment->lines, state_.fetched, hits))
            break;
        // Whether a load waits is known only with its timing, so each such difference leads on to another
        // key.
        const size_t agreed = load_order_.repeat(segment->decisions);
        if (agreed == segment->decisions.size()) {
            const uint64_t first = state_.seq;
            replay(*segment, records, budget);
            if (hits.written_through != nullptr) {
                const auto seq = first + static_cast<uint64_t>(hits.written_through - records);
                memory_.store(seq, slot_of(seq));
            }
            memory_.take(hits);
            return true;
        }
        const Fingerprint::Value key = summary.value();
        summary = {};
        summary.add(key);
        summary.add(agreed, 0);
    }
    predictor_.take_back(predictor_.branches() - branches);
    stores_.addresses() = addresses;
    return false;
}

// There are at least MAX_LOOKAHEAD records. False if the budget or a retiming has stopped it.
bool Pipeline::schedule_segment(const record *records, Budget &budget)
{
    std::optional<Fingerprint::Value> unknown;
    if (boundary_ && try_replay(records, budget, unknown)) {
        segments_.count_hit();
        return true;
    }
    segments_.count_miss(state_.seq);
    catch_up();
    const State start = state_;
    const uint64_t decided = load_order_.decided(), stall = next_stall_;
    const uint32_t length = segment_length(records);
    if (!simulate(records, length != 0 ? length : uint32_t{MAX_LOOKAHEAD}, budget))
        return false;
    if (length != 0)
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
