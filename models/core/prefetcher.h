// The hardware prefetchers. They see only the accesses that miss the L1, or that would have without them.
#pragma once

#include "isa/record.h"
#include "models/chip_config.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

namespace pmusim
{

// Follows runs of neighbouring lines, up or down. Far lines go to the L2, and near ones on to the L1.
class StreamPrefetcher
{
public:
    explicit StreamPrefetcher(const chip_config &config)
        : depth_(static_cast<int64_t>(config.prefetch.stream_depth)),
          l1_depth_(std::min(depth_, static_cast<int64_t>(config.prefetch.stream_l1_depth))),
          streams_(config.prefetch.streams)
    {
    }

    // Calls `fetch(line, into_l1)` for each line that is now wanted. Says whether the line is in a stream.
    template <typename Fetch>
    bool train(uint64_t line, bool missed, Fetch fetch)
    {
        Stream *stream = follow(line);
        if (stream == nullptr)
            return false;
        const auto step = static_cast<int64_t>(line - stream->line);
        if (step == 0 || step * stream->direction < 0)
            return stream->direction != 0;
        stream->direction = step > 0 ? 1 : -1;
        stream->line = line;
        stream->ahead = std::max<int64_t>(stream->ahead - std::abs(step), 0);
        stream->l1_ahead = missed ? 0 : std::max<int64_t>(stream->l1_ahead - std::abs(step), 0);
        // Two lines for each one used, so that a short run wastes little.
        for (const int64_t limit = std::min(stream->ahead + 2 * std::abs(step), depth_);
             stream->ahead < limit;)
            fetch(line + static_cast<uint64_t>(++stream->ahead * stream->direction), false);
        while (stream->l1_ahead < std::min(stream->ahead, l1_depth_))
            fetch(line + static_cast<uint64_t>(++stream->l1_ahead * stream->direction), true);
        return true;
    }

private:
    struct Stream {
        uint64_t line;
        uint64_t used;
        int64_t direction; // 0 until a second line has shown it
        int64_t ahead, l1_ahead;
    };

    // A line that belongs to no stream replaces the one that has been idle longest.
    Stream *follow(uint64_t line)
    {
        Stream *idlest = streams_.data();
        for (Stream &stream : streams_) {
            const uint64_t reach = stream.direction == 0 ? 1 : 2;
            if (line - stream.line + reach <= 2 * reach) {
                stream.used = ++clock_;
                return &stream;
            }
            idlest = stream.used < idlest->used ? &stream : idlest;
        }
        if (!streams_.empty())
            *idlest = {line, ++clock_, 0, 0, 0};
        return nullptr;
    }

    int64_t depth_, l1_depth_;
    std::vector<Stream> streams_;
    uint64_t clock_ = 0;
};

// Follows an instruction whose address moves by the same step each time.
class StridePrefetcher
{
public:
    explicit StridePrefetcher(const chip_config &config)
        : depth_(config.prefetch.stride_depth), longest_(static_cast<int64_t>(config.prefetch.longest_stride))
    {
    }

    // Calls `fetch(address)` for each address that is now wanted.
    template <typename Fetch>
    void train(uint64_t instruction, uint64_t address, bool missed, Fetch fetch)
    {
        if (depth_ == 0)
            return;
        Entry &entry = entries_[(instruction ^ instruction >> 6) % entries_.size()];
        const auto stride = static_cast<int64_t>(address - entry.address);
        const bool repeats = entry.instruction == instruction && stride == entry.stride && stride != 0 &&
                             stride >= -longest_ && stride <= longest_;
        entry = {instruction, address, stride, repeats && !missed && entry.ahead > 0 ? entry.ahead - 1 : 0};
        for (const uint64_t limit = repeats ? std::min(entry.ahead + 2, depth_) : 0; entry.ahead < limit;)
            fetch(address + ++entry.ahead * static_cast<uint64_t>(stride));
    }

private:
    struct Entry {
        uint64_t instruction, address;
        int64_t stride;
        uint64_t ahead;
    };

    uint64_t depth_;
    int64_t longest_;
    std::array<Entry, 64> entries_{};
};

class Prefetchers
{
public:
    explicit Prefetchers(const chip_config &config)
        : line_shift_(__builtin_ctzll(config.memory.line_size)),
          stores_allocate_(config.memory.store_allocates != 0), streams_(config), strides_(config)
    {
    }

    // Calls `fetch(address, into_l1)` for each address that is now wanted.
    template <typename Fetch>
    void train(const record &access, uint64_t address, bool missed, Fetch fetch)
    {
        const bool allocates = stores_allocate_ || (access.decoded.traits & IS_STORE) == 0;
        const auto want = [&](uint64_t wanted, bool into_l1) {
            if (allocates || !into_l1)
                fetch(wanted, into_l1);
        };
        if (!streams_.train(address >> line_shift_, missed && allocates,
                            [&](uint64_t line, bool into_l1) { want(line << line_shift_, into_l1); }))
            strides_.train(access.address, address, missed, [&](uint64_t wanted) { want(wanted, true); });
    }

private:
    uint32_t line_shift_;
    bool stores_allocate_;
    StreamPrefetcher streams_;
    StridePrefetcher strides_;
};

} // namespace pmusim
