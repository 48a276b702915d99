#include "models/core/path.h"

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
    constexpr uint32_t shortest = 80, long_enough = 128, branches_enough = 48;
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

Path::Path(const record *records, uint32_t length, Fingerprint::Value code)
    : code(code), last_address(records[length - 1].address), length(length)
{
    for (uint32_t place = 0; place < length; place++) {
        const record &record = records[place];
        if (record.data_size != 0)
            accesses[access_count++] = static_cast<uint16_t>(place * sizeof(record));
        if (!is_branch(record))
            continue;
        const uint32_t traits = record.decoded.traits & (record.taken != 0 ? UINT16_MAX : IS_CONDITIONAL);
        const uint64_t bit = UINT64_C(1) << branch_count;
        branches[branch_count++] = static_cast<uint8_t>(place);
        if ((traits & IS_CONDITIONAL) != 0 || (traits & (IS_INDIRECT | IS_RETURN)) == IS_INDIRECT)
            predicted |= bit;
        if ((traits & (IS_CALL | IS_RETURN)) != 0)
            linking |= bit;
        if (record.taken != 0) {
            hops[hop_count] = static_cast<uint8_t>(hop_of(record) >> hop_shift);
            history = history << 1 ^ hops[hop_count++];
        }
    }
}

} // namespace pmusim
