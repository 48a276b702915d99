// Picks the instructions for marked events: at random among the eligible, and one at a time.
#pragma once

#include "models/monitor.h"

namespace pmusim
{

class Tagger
{
public:
    explicit Tagger(const Environment &environment) : environment_(environment) { draw_gap(); }

    // No signals turn tagging off. A tagged instruction meets the threshold if its latency reaches it.
    void configure(uint64_t eligible, uint64_t threshold)
    {
        eligible_ = eligible;
        threshold_ = threshold;
    }

    void limit(Budget &budget) const
    {
        if (eligible_ != 0)
            budget.watch(eligible_, gap_);
    }

    void scheduled(slot *ring, uint64_t ring_mask, uint64_t first, uint64_t end)
    {
        if (eligible_ == 0)
            return;
        // Its group may have grown since, or the core may have timed it again.
        if (tagged_ < first && end - tagged_ <= ring_mask)
            follow(ring[tagged_ & ring_mask]);
        for (uint64_t seq = first; seq < end; seq++) {
            slot &slot = ring[seq & ring_mask];
            if (slot.dispatch <= busy_until_ || (slot.signals & eligible_) == 0 || --gap_ != 0)
                continue;
            slot.signals |= SIGNAL_BIT(DETAIL_TAGGED);
            tagged_ = seq;
            follow(slot);
            draw_gap();
        }
    }

    void flushed(uint64_t seq)
    {
        if (tagged_ >= seq) {
            tagged_ = NEVER;
            busy_until_ = 0;
        }
    }

    static uint64_t latency(const slot &slot) { return slot.finish - slot.issue; }

private:
    void follow(slot &tagged)
    {
        tagged.signals &= ~SIGNAL_BIT(SIGNAL_THRESHOLD_MET);
        tagged.signals |= latency(tagged) >= threshold_ ? SIGNAL_BIT(SIGNAL_THRESHOLD_MET) : 0;
        busy_until_ = tagged.complete;
    }

    void draw_gap()
    {
        const uint64_t range = 2 * environment_.config.pmu.mark_interval - 1;
        gap_ = 1 + environment_.random.draw(Chooser::tag_gap, tags_++) % range;
    }

    const Environment &environment_;
    uint64_t eligible_ = 0, threshold_ = 0;
    uint64_t tags_ = 0;
    uint64_t gap_ = 0; // eligible instructions until the next tag
    uint64_t tagged_ = NEVER;
    uint64_t busy_until_ = 0;
};

} // namespace pmusim
