#include "models/core/outcome_tables.h"

#include <algorithm>

namespace pmusim
{

OutcomeTables::OutcomeTables(const chip_config &config, uint64_t entries, bool uses_history, uint32_t *words)
    : mask_(entries - 1), tables_(uses_history && config.predictor.history_bits != 0
                                      ? static_cast<uint32_t>(config.predictor.tables)
                                      : 0),
      trust_in_new_(*words), entries_(words + 1)
{
    uint64_t bits = config.predictor.history_bits;
    for (uint32_t table = 0; table < tables_ && bits != 0; table++, bits = (bits * 9 + 15) / 16)
        history_masks_.at(table) = UINT64_MAX >> (64 - bits);
}

inline OutcomeTables::Place OutcomeTables::place_in(uint32_t table, uint64_t address, uint64_t history)
{
    const uint64_t path = (history & history_masks_[table]) * 0x94d049bb133111eb + address;
    const uint64_t hash = (path ^ path >> 29) * address_scatter;
    return {&entries_[(table + 1) * (mask_ + 1) + (hash >> 48 & mask_)],
            (static_cast<uint32_t>(hash >> 16) | 1U << 31) & tag_mask};
}

// An entry changes its mind only when it has no confidence left.
uint32_t OutcomeTables::trained(uint32_t entry, uint32_t outcome, uint32_t most_confidence)
{
    const uint32_t confidence = entry & confidence_mask;
    if ((entry & outcome_mask) == outcome)
        return confidence < most_confidence * confidence_step ? entry + confidence_step : entry;
    return confidence != 0 ? entry - confidence_step : (entry & ~outcome_mask) | outcome;
}

bool OutcomeTables::mispredicts_by_history(uint32_t &base, uint64_t address, uint64_t history,
                                           uint32_t outcome, TrainedWords &words)
{
    constexpr uint32_t most_trust = 15;
    if ((base & varies) == 0) {
        words.write(base, base == 0 ? outcome : base | varies | confidence_step);
        return true;
    }
    std::array<uint32_t *, MAX_HISTORY_TABLES + 1> places;
    std::array<uint32_t, MAX_HISTORY_TABLES> tags;
    uint32_t matches = 0; // a bit for each table
#pragma GCC unroll 6
    for (uint32_t table = 0; table < MAX_HISTORY_TABLES; table++) {
        if (table == tables_)
            break;
        const Place place = place_in(table, address, history);
        places[table] = place.entry;
        tags[table] = place.tag;
        matches |= uint32_t{(*place.entry ^ place.tag) <= ~tag_mask} << table;
    }
    // Most branches that vary are in no tagged table, and go the way that the base entry is sure of.
    if (matches == 0 && base == (varies | confidence_step | outcome))
        return false;
    places[tables_] = &base;
    matches |= 3U << tables_;
    const uint32_t provider = __builtin_ctz(matches);
    uint32_t *next_best = places[std::min<uint32_t>(__builtin_ctz(matches & (matches - 1)), tables_)];

    const bool next_best_right = (*next_best & outcome_mask) == outcome;
    bool right = next_best_right;
    bool provider_right = next_best_right;
    bool untried = true;
    if (provider != tables_) {
        uint32_t entry = *places[provider];
        provider_right = (entry & outcome_mask) == outcome;
        untried = (entry & (confidence_mask | useful)) == 0;
        right = !untried || trust_in_new_ > most_trust / 2 ? provider_right : next_best_right;
        if (provider_right != next_best_right) {
            entry = provider_right ? entry | useful : entry & ~useful;
            if (untried && trust_in_new_ != (provider_right ? most_trust : 0))
                words.write(trust_in_new_, provider_right ? trust_in_new_ + 1 : trust_in_new_ - 1);
        }
        words.write(*places[provider], trained(entry, outcome, 3));
    }
    if (untried)
        words.write(*next_best, trained(*next_best, outcome, next_best == &base ? 1 : 3));
    if (provider_right || right)
        return !right;

    // Try with more history, from a table picked by chance, or two paths could evict each other for ever.
    const uint64_t chance = words.changes() * address_scatter >> 63;
    for (uint32_t table = provider - (provider > 1 && chance != 0 ? 1 : 0); table-- > 0;) {
        if ((*places[table] & useful) == 0) {
            words.write(*places[table], tags[table] | outcome);
            return true;
        }
    }
    // An entry that has been useful is spared once.
    for (uint32_t table = 0; table < provider; table++)
        words.write(*places[table], *places[table] & ~useful);
    return true;
}

// Such a prediction has no untried entry, so it does not read trust_in_new_.
void OutcomeTables::watch(uint64_t address, uint64_t history, uint32_t watcher, TrainedWords &words)
{
    const uint32_t &base = base_entry(address);
    words.watch(watcher, 0, base);
    for (uint32_t table = 0; table < tables_ && (base & varies) != 0; table++)
        words.watch(watcher, table + 1, *place_in(table, address, history).entry);
}

} // namespace pmusim
