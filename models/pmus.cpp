#include "models/pmus.h"

namespace pmusim
{

#define DECLARE(name, ...) extern const PmuModel name##_model;
PMU_TABLE(DECLARE)

namespace
{

#define ROW(name, first, last, ...) {&name##_model, first, last},
const struct Row {
    const PmuModel *model;
    pmu_generation first, last;
} rows[] = {PMU_TABLE(ROW)};

} // namespace

PmuSet::PmuSet(const sc_core::sc_module_name &name, const Environment &environment) : sc_module(name)
{
    for (const Row &row : rows) {
        if (environment.config.cpu.pmu < row.first || environment.config.cpu.pmu > row.last)
            continue;
        pmus_.push_back(row.model->make(row.model->name, environment));
        interrupt_.lines.push_back(
            std::make_unique<sc_core::sc_signal<bool>>(sc_core::sc_gen_unique_name("line")));
        pmus_.back()->interrupt.out(*interrupt_.lines.back());
    }
}

const bool &PmuSet::WiredOr::read() const
{
    for (const auto &line : lines)
        if (line->read())
            return line->read();
    return sc_signal::read();
}

uint64_t PmuSet::interrupt_due() const
{
    uint64_t due = NEVER;
    for (const auto &pmu : pmus_)
        due = std::min(due, pmu->interrupt.due());
    return due;
}

std::vector<RegisterUnit *> PmuSet::units()
{
    std::vector<RegisterUnit *> all;
    for (const auto &pmu : pmus_)
        for (RegisterUnit *unit : pmu->units())
            all.push_back(unit);
    return all;
}

moment PmuSet::next_change(const span &span)
{
    moment first = span.to;
    for (const auto &pmu : pmus_) {
        const moment change = pmu->next_change(span);
        first = is_before(change, first) ? change : first;
    }
    return first;
}

void PmuSet::limit(const span &ahead, Budget &budget)
{
    for (const auto &pmu : pmus_)
        pmu->limit(ahead, budget);
}

bool PmuSet::tags() const
{
    return std::any_of(pmus_.begin(), pmus_.end(), [](const auto &pmu) { return pmu->tags(); });
}

void PmuSet::scheduled(slot *ring, uint64_t ring_mask, uint64_t first, uint64_t end)
{
    for (const auto &pmu : pmus_)
        pmu->scheduled(ring, ring_mask, first, end);
}

void PmuSet::observe(const span &span)
{
    for (const auto &pmu : pmus_)
        pmu->observe(span);
}

void PmuSet::flushed(uint64_t seq)
{
    for (const auto &pmu : pmus_)
        pmu->flushed(seq);
}

void PmuSet::transferred(const transfer &transfer)
{
    for (const auto &pmu : pmus_)
        pmu->transferred(transfer);
}

void PmuSet::acknowledged()
{
    for (const auto &pmu : pmus_)
        pmu->acknowledged();
}

void PmuSet::address_space_changed(uint16_t space)
{
    for (const auto &pmu : pmus_)
        pmu->address_space_changed(space);
}

} // namespace pmusim

const control_registers *control_registers_of(uint32_t number)
{
    for (const pmusim::Row &row : pmusim::rows)
        if (number >= row.model->controls->first && number <= row.model->controls->last)
            return row.model->controls;
    return nullptr;
}
