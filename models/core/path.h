// The instructions of a segment, apart from their data: enough to know them again, and to find the few that
// a replay must look at.
#pragma once

#include "isa/record.h"
#include "models/core/fetches.h"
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

class alignas(64) Path
{
public:
    static constexpr uint32_t shortest = 80, most_branches = 64;

    // Of a record from the first, in bytes, which spares the host a multiplication.
    using Offset = uint16_t;
    static constexpr Offset no_offset = UINT16_MAX;

    static uint64_t place_of(Offset offset) { return offset / sizeof(record); }

    static const record &record_at(const record *first, Offset offset)
    {
        return *reinterpret_cast<const record *>(reinterpret_cast<const char *>(first) + offset);
    }

    // Of the path that starts there, among MAX_LOOKAHEAD records. 0 if there is no end in sight.
    static uint32_t length_of(const record *records);
    static Fingerprint::Value code_of(const record *records, uint32_t length);

    Path(const record *records, uint32_t length, Fingerprint::Value code, uint64_t line_mask, Arena &arena);

    // The version is that of a struct batch.
    bool is_taken_by(const record *records, uint64_t code_version);

    const Offset *accesses() const { return accesses_; } // up to no_offset

    Fingerprint::Value code;
    uint64_t predicted = 0, linking = 0; // a bit for each branch that uses the tables, or the link stack
    uint64_t history = 0;                // that its taken branches make by themselves
    uint32_t length, hop_count = 0;
    Fetches fetches;
    std::array<uint8_t, most_branches> hops{}; // of the taken branches
    Items<uint8_t> branches;                   // their places among the records

private:
    // A conditional branch.
    struct Fork {
        Offset offset;
        uint8_t taken;
    };

    // An indirect branch, or a return.
    struct Jump {
        uint64_t next;
        Offset offset;
    };

    void list_branches(const record *records, Arena &arena);
    void list_differences(const record *records, Arena &arena);
    void list_accesses(const record *records, Arena &arena);
    void list_fetches(const record *records, uint64_t line_mask, Arena &arena);
    uint64_t variable_code_of(const record *records) const;

    uint64_t first_address_, last_address_;
    // In the version of the code in which it was last found, only the forks, jumps and variables can differ.
    uint64_t code_version_ = 0;
    uint64_t variable_code_ = 0;
    Items<Fork> forks_;
    Items<Jump> jumps_;
    Items<Offset> variables_;
    const Offset *accesses_ = nullptr;
};

} // namespace pmusim
