#include "models/core/trained_words.h"

#include <utility>

namespace pmusim
{

namespace
{

// A link in a list names a watcher and one of its tables.
constexpr uint32_t links_per_watcher = 8, end_of_list = UINT32_MAX;
static_assert(MAX_HISTORY_TABLES + 1 < links_per_watcher);

} // namespace

void TrainedWords::set(uint32_t index, uint32_t value)
{
    words_[index] = value;
    if (!is_watched_[index])
        return;
    is_watched_[index] = false;
    for (uint32_t link = first_watcher_[index]; link != end_of_list;) {
        Watcher &watcher = watchers_[link / links_per_watcher];
        *watcher.flags |= UINT64_C(1) << watcher.bit;
        link = std::exchange(watcher.next[link % links_per_watcher - 1], 0);
    }
}

void TrainedWords::change(uint32_t &word, uint32_t value)
{
    const auto index = static_cast<uint32_t>(&word - words_.data());
    log_[changes_++ % capacity] = {branch_, index, word};
    set(index, value);
}

void TrainedWords::take_back_branch()
{
    while (log_[(changes_ - 1) % capacity].branch == branch_) {
        const Change &change = log_[--changes_ % capacity];
        set(change.index, change.before);
    }
    branch_--;
}

void TrainedWords::watch(uint32_t watcher, uint32_t table, const uint32_t &word)
{
    uint32_t &next = watchers_[watcher].next[table];
    if (next != 0)
        return;
    first_watcher_.resize(words_.size());
    const auto index = static_cast<size_t>(&word - words_.data());
    next = is_watched_[index] ? first_watcher_[index] : end_of_list;
    first_watcher_[index] = watcher * links_per_watcher + table + 1;
    is_watched_[index] = true;
}

void TrainedWords::drop_watchers()
{
    watchers_.clear();
    is_watched_.assign(words_.size(), false);
}

} // namespace pmusim
