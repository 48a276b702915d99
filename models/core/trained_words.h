// The memory of a branch predictor. It logs what training overwrites, so that flushed branches can be
// forgotten, and it tells those who rely on a word that it has changed.
#pragma once

#include "models/chip_config.h"

#include <array>
#include <cstddef>
#include <vector>

namespace pmusim
{

class TrainedWords
{
public:
    // Sets a bit when one of its words changes. It can watch one word of each table.
    struct Watcher {
        uint64_t *flags;
        uint32_t bit;
        std::array<uint32_t, MAX_HISTORY_TABLES + 1> next{}; // in each word's list; 0 if it is in none
    };

    explicit TrainedWords(size_t count) : words_(count), is_watched_(count) {}

    uint32_t *data() { return words_.data(); }

    void write(uint32_t &word, uint32_t value)
    {
        if (word != value)
            change(word, value);
    }

    uint32_t changes() const { return changes_; }

    // What is written next belongs to a branch that many further on.
    void pass_branches(uint64_t count) { branch_ += count; }
    void take_back_branch();

    uint32_t watchers() const { return static_cast<uint32_t>(watchers_.size()); }
    void add_watcher(uint64_t &flags, uint32_t bit) { watchers_.push_back({&flags, bit}); }
    void watch(uint32_t watcher, uint32_t table, const uint32_t &word);
    void drop_watchers();

private:
    struct Change {
        uint64_t branch;
        uint32_t index, before;
    };

    static constexpr uint32_t capacity = 1 << 15; // for what all branches in flight can change

    void change(uint32_t &word, uint32_t value);
    void set(uint32_t index, uint32_t value);

    std::vector<uint32_t> words_;
    std::vector<Change> log_ = std::vector<Change>(capacity);
    uint32_t changes_ = 0;
    uint64_t branch_ = 0;
    std::vector<bool> is_watched_;        // stays in the host's cache, as first_watcher_ would not
    std::vector<uint32_t> first_watcher_; // of each word that is
    std::vector<Watcher> watchers_;
};

} // namespace pmusim
