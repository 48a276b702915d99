#include "models/core/path.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace pmusim
{

namespace
{

constexpr uint64_t scatter = 0x9e3779b97f4a7c15;

bool is_branch(const record &record)
{
    return record.decoded.instruction_class == CLASS_BRANCH;
}

Path::Offset offset_of(uint32_t place)
{
    return static_cast<Path::Offset>(place * sizeof(record));
}

uint64_t word_at(const record &record, size_t offset)
{
    uint64_t word = 0;
    std::memcpy(&word, reinterpret_cast<const char *>(&record) + offset, sizeof(word));
    return word;
}

// Takes in all but the data's address and `word`. When code changes, small changes to two fields must not
// cancel, so each is scattered before it meets another.
uint64_t mix(uint64_t sum, const record &record)
{
    static_assert(sizeof(decoded) == 16 && offsetof(struct record, data_size) + 4 == sizeof(record));
    constexpr size_t fields = offsetof(struct record, decoded);
    const auto product =
        Fingerprint::Value{sum ^ word_at(record, fields)} * (word_at(record, fields + 8) ^ scatter);
    return (static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product)) +
           (word_at(record, sizeof(record) - 8) >> 32) * scatter + record.next;
}

} // namespace

// Where a path ends depends on the branch rather than on where it began, so that two passes over the same
// code soon agree.
uint32_t Path::length_of(const record *records)
{
    constexpr uint32_t long_enough = 128, branches_enough = 48;
    for (uint32_t place = 0, branches = 0; place < MAX_LOOKAHEAD && branches < most_branches; place++) {
        const record &record = records[place];
        branches += static_cast<uint32_t>(is_branch(record));
        if (place >= shortest && record.taken != 0 && is_branch(record) &&
            (place >= long_enough || branches >= branches_enough || (record.next * scatter) >> 63 == 0))
            return place + 1;
    }
    return 0;
}

// Four sums take turns, so that the host need not wait for a multiplication.
Fingerprint::Value Path::code_of(const record *records, uint32_t length)
{
    std::array<uint64_t, 4> sums = {records->address * scatter, length * scatter, scatter, ~scatter};
    const record *end = records + length;
    for (; end - records >= 4; records += 4)
        sums = {mix(sums[0], records[0]), mix(sums[1], records[1]), mix(sums[2], records[2]),
                mix(sums[3], records[3])};
    for (; records != end; records++)
        sums[0] = mix(sums[0], *records);
    Fingerprint code;
    code.add(sums[0], sums[1]);
    code.add(sums[2], sums[3]);
    return code.value();
}

Path::Path(const record *records, uint32_t length, Fingerprint::Value code, uint64_t line_mask, Arena &arena)
    : code(code), length(length), first_address_(records->address), last_address_(records[length - 1].address)
{
    // In the order of their use, since the host fetches a path from its start.
    list_differences(records, arena);
    list_accesses(records, arena);
    list_branches(records, arena);
    list_fetches(records, line_mask, arena);
}

void Path::list_differences(const record *records, Arena &arena)
{
    std::vector<Fork> forks;
    std::vector<Jump> jumps;
    std::vector<Offset> variables;
    for (uint32_t place = 0; place < length; place++) {
        const record &record = records[place];
        const uint32_t traits = record.decoded.traits;
        if ((traits & IS_VARIABLE) != 0) {
            variables.push_back(offset_of(place));
            continue;
        }
        if ((traits & IS_CONDITIONAL) != 0)
            forks.push_back({offset_of(place), record.taken});
        if ((traits & (IS_INDIRECT | IS_RETURN)) != 0)
            jumps.push_back({record.next, offset_of(place)});
    }
    forks_ = arena.copy(forks);
    jumps_ = arena.copy(jumps);
    variables_ = arena.copy(variables);
    variable_code_ = variable_code_of(records);
}

void Path::list_accesses(const record *records, Arena &arena)
{
    std::vector<Offset> offsets;
    for (uint32_t place = 0; place < length; place++)
        if (records[place].data_size != 0)
            offsets.push_back(offset_of(place));
    offsets.push_back(no_offset);
    accesses_ = arena.copy(offsets).begin();
}

void Path::list_branches(const record *records, Arena &arena)
{
    std::vector<uint8_t> places;
    for (uint32_t place = 0; place < length; place++) {
        const record &record = records[place];
        if (!is_branch(record))
            continue;
        const uint32_t traits = record.decoded.traits & (record.taken != 0 ? UINT16_MAX : IS_CONDITIONAL);
        const uint64_t bit = UINT64_C(1) << places.size();
        places.push_back(static_cast<uint8_t>(place));
        if ((traits & IS_CONDITIONAL) != 0 || (traits & (IS_INDIRECT | IS_RETURN)) == IS_INDIRECT)
            predicted |= bit;
        if ((traits & (IS_CALL | IS_RETURN)) != 0)
            linking |= bit;
        if (record.taken != 0) {
            hops[hop_count] = static_cast<uint8_t>(hop_of(record) >> hop_shift);
            history = history << 1 ^ hops[hop_count++];
        }
    }
    branches = arena.copy(places);
}

// Only the last fetch from a line leaves a trace. If the first line is not fetched anew, it was the last to
// be.
void Path::list_fetches(const record *records, uint64_t line_mask, Arena &arena)
{
    std::vector<Fetches::Line> lines;
    for (uint32_t place = length; place-- > 0;) {
        const uint64_t address = records[place].address & line_mask;
        if (std::none_of(lines.rbegin(), lines.rend(),
                         [&](const auto &line) { return line.address == address; }))
            lines.push_back({address, {}});
    }
    std::reverse(lines.begin(), lines.end());
    fetches.lines = arena.copy(lines);
}

inline uint64_t Path::variable_code_of(const record *records) const
{
    uint64_t sum = records->privilege * scatter;
    for (const Offset offset : variables_)
        sum = mix(sum, record_at(records, offset));
    return sum;
}

bool Path::is_taken_by(const record *records, uint64_t code_version)
{
    if (records->address != first_address_ || records[length - 1].address != last_address_)
        return false;
    if (code_version == 0 || code_version != code_version_) {
        if (code_of(records, length) != code)
            return false;
        code_version_ = code_version;
        return true;
    }
    uint64_t differences = 0;
    for (const Fork &fork : forks_)
        differences |= fork.taken ^ record_at(records, fork.offset).taken;
    for (const Jump &jump : jumps_)
        differences |= jump.next ^ record_at(records, jump.offset).next;
    return differences == 0 && variable_code_of(records) == variable_code_;
}

} // namespace pmusim
