#include "models/core/predictor.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace pmusim
{

Predictor::Predictor(const chip_config &config)
    : last_link_(static_cast<uint32_t>(config.predictor.link_stack - 1)),
      words_(config.predictor.link_stack + OutcomeTables::words_needed(config, config.predictor.entries) +
             OutcomeTables::words_needed(config, config.predictor.target_entries)),
      links_(words_.data()), directions_(config, config.predictor.entries, true, links_ + last_link_ + 1),
      targets_(config, config.predictor.target_entries, config.predictor.target_history != 0,
               links_ + last_link_ + 1 + OutcomeTables::words_needed(config, config.predictor.entries)),
      courses_(static_cast<Course *>(std::calloc(size_t{1} << course_bits, sizeof(Course))), std::free)
{
    if (!courses_)
        throw std::bad_alloc();
}

void Predictor::take_back(const record &branch)
{
    words_.take_back_branch();
    if (branch.taken == 0)
        return;
    if (pushes_link(branch))
        lower_link_top();
    if ((branch.decoded.traits & IS_RETURN) != 0)
        raise_link_top();
    history_ = (history_ ^ hops_[--taken_ % hops_.size()]) >> 1;
    // The bit that was shifted out came from the oldest hops.
    for (uint32_t age = hop_shift; age < 64; age++)
        history_ ^= uint64_t{hops_[(taken_ - 1 - age) % hops_.size()]} >> (63 - age) << 63;
}

// A watcher outlives its course. It then only puts a branch of the next one in doubt.
void Predictor::start_watching(Course &course, const Path &path, const record *records)
{
    course = {name_of(path), history_, UINT64_MAX, words_.watchers(), true};
    uint64_t history = history_;
    for (uint32_t number = 0, hop = 0; number < path.branches.size(); number++) {
        words_.add_watcher(course.in_doubt, number);
        histories_.push_back(history);
        if (records[path.branches[number]].taken != 0)
            history = history << 1 ^ path.hops[hop++];
    }
}

uint64_t Predictor::ask_tables(Course &course, uint32_t number, const record &branch)
{
    const uint32_t watcher = course.watchers + number, changes = words_.changes();
    const uint64_t history = histories_[watcher];
    const bool conditional = (branch.decoded.traits & IS_CONDITIONAL) != 0;
    uint64_t wrong = wrong_direction(branch, history);
    if (branch.taken != 0)
        wrong |= wrong_target(branch, history);
    if (wrong == 0 && words_.changes() == changes && !(conditional && has_target(branch))) {
        (conditional ? directions_ : targets_).watch(branch.address, history, watcher, words_);
        course.in_doubt &= ~(UINT64_C(1) << number);
    }
    return wrong;
}

void Predictor::follow_course(Course &course, const Path &path, const record *records, Fingerprint &summary)
{
    uint32_t passed = 0;
    // Training one branch may put a later one in doubt.
    for (uint64_t ahead = UINT64_MAX;;) {
        const uint64_t in_doubt = course.in_doubt & path.predicted, due = ahead & (in_doubt | path.linking);
        if (due == 0)
            break;
        const auto number = static_cast<uint32_t>(__builtin_ctzll(due));
        const record &branch = records[path.branches[number]];
        words_.pass_branches(number + 1 - std::exchange(passed, number + 1));
        uint64_t wrong = (in_doubt >> number & 1) != 0 ? ask_tables(course, number, branch) : 0;
        if ((path.linking >> number & 1) != 0)
            wrong |= wrong_link(branch);
        if (wrong != 0)
            summary.add(number, wrong);
        ahead = ~UINT64_C(1) << number;
    }
    words_.pass_branches(path.branches.size() - passed);
    add_hops(path);
}

void Predictor::add_hops(const Path &path)
{
    const size_t first = taken_ % hops_.size();
    // Copying the whole array is quicker than a loop, and overwrites only what is too old to matter.
    if (first + path.hops.size() <= hops_.size())
        std::copy(path.hops.begin(), path.hops.end(), &hops_[first]);
    else
        for (uint32_t hop = 0; hop < path.hop_count; hop++)
            hops_[(first + hop) % hops_.size()] = path.hops[hop];
    taken_ += path.hop_count;
    history_ = (path.hop_count < 64 ? history_ << path.hop_count : 0) ^ path.history;
}

// Where branches go by chance, most courses come only once.
void Predictor::follow(const Path &path, const record *records, Fingerprint &summary)
{
    constexpr uint32_t most_watchers = 1 << 17;
    if (words_.watchers() > most_watchers)
        forget_courses();
    Course &course = course_for(path);
    if (course.path == name_of(path) && course.history == history_) {
        if (!course.is_watched)
            start_watching(course, path, records);
        follow_course(course, path, records, summary);
        return;
    }
    course = {name_of(path), history_, 0, 0, false};
    for (uint32_t number = 0; number < path.branches.size(); number++)
        if (const uint64_t wrong = mispredicts(records[path.branches[number]]))
            summary.add(number, wrong);
}

void Predictor::forget_courses()
{
    words_.drop_watchers();
    histories_.clear();
    std::fill_n(courses_.get(), size_t{1} << course_bits, Course{});
}

void Predictor::warm(const record *branches, uint32_t count)
{
    for (const record *branch = branches; branch != branches + count; branch++)
        mispredicts(*branch);
}

} // namespace pmusim
