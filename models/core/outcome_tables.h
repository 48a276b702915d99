// Predicts a 16-bit outcome, be it a direction or a target's hash, from an address and the path that led to
// it. The tables are tagged and of ever longer history, after Seznec's TAGE.
#pragma once

#include "models/core/trained_words.h"

namespace pmusim
{

class OutcomeTables
{
public:
    static size_t words_needed(const chip_config &config, uint64_t entries)
    {
        return entries * (config.predictor.tables + 1) + 1;
    }

    OutcomeTables(const chip_config &config, uint64_t entries, bool uses_history, uint32_t *words);

    // Predicts, learns the outcome, and says whether the prediction was wrong.
    __attribute__((always_inline)) bool mispredicts(uint64_t address, uint64_t history, uint32_t outcome,
                                                    TrainedWords &words)
    {
        uint32_t &base = base_entry(address);
        // A branch that has always gone one way needs no history, and takes no room from those that do.
        if ((base & (varies | outcome_mask)) == outcome)
            return false;
        return mispredicts_by_history(base, address, history, outcome, words);
    }

    // Has the watcher watch all that a prediction reads, if it is right and teaches nothing.
    void watch(uint64_t address, uint64_t history, uint32_t watcher, TrainedWords &words);

private:
    static constexpr uint64_t address_scatter = 0x9e3779b97f4a7c15;
    static constexpr uint32_t outcome_mask = 0xffff;
    static constexpr uint32_t confidence_step = 1 << 16;
    static constexpr uint32_t confidence_mask = 3 << 16;
    static constexpr uint32_t useful = 1 << 18; // in a tagged table
    static constexpr uint32_t varies = 1 << 18; // in the base table
    static constexpr uint32_t tag_mask = ~0U << 19;

    struct Place {
        uint32_t *entry;
        uint32_t tag;
    };

    uint32_t &base_entry(uint64_t address) { return entries_[(address * address_scatter >> 32) & mask_]; }
    Place place_in(uint32_t table, uint64_t address, uint64_t history);
    static uint32_t trained(uint32_t entry, uint32_t outcome, uint32_t most_confidence);
    bool mispredicts_by_history(uint32_t &base, uint64_t address, uint64_t history, uint32_t outcome,
                                TrainedWords &words);

    const uint64_t mask_;
    const uint32_t tables_;
    std::array<uint64_t, MAX_HISTORY_TABLES> history_masks_{}; // the longest first
    uint32_t &trust_in_new_;                                   // whether an untried entry beats the next best
    uint32_t *const entries_;                                  // the base table, and then the tagged ones
};

} // namespace pmusim
