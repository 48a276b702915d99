// The instructions of a segment, apart from their data: enough to know them again, and to find the few that
// a replay must look at.
#pragma once

#include "isa/record.h"
#include "models/core/fingerprint.h"

#include <array>

namespace pmusim
{

// What a taken branch adds to the predictor's history, in the top bits.
inline uint64_t hop_of(const record &branch)
{
    return (branch.address * 3 + branch.next) * 0xbf58476d1ce4e5b9;
}

constexpr uint32_t hop_shift = 58;

struct Path {
    static constexpr uint32_t most_branches = 64;

    // Of the path that starts there, among MAX_LOOKAHEAD records. 0 if there is no end in sight.
    static uint32_t length_of(const record *records);
    static Fingerprint::Value code_of(const record *records, uint32_t length);

    Path(const record *records, uint32_t length, Fingerprint::Value code);

    bool is_taken_by(const record *records) const
    {
        return records[length - 1].address == last_address && code_of(records, length) == code;
    }

    Fingerprint::Value code;
    uint64_t last_address;
    uint64_t predicted = 0, linking = 0; // a bit for each branch that uses the tables, or the link stack
    uint64_t history = 0;                // that its taken branches make by themselves
    uint32_t length, access_count = 0, branch_count = 0, hop_count = 0;
    std::array<uint8_t, most_branches> hops{};      // of the taken branches
    std::array<uint8_t, most_branches> branches{};  // their places among the records
    std::array<uint16_t, MAX_LOOKAHEAD> accesses{}; // their offsets, in bytes
};

} // namespace pmusim
