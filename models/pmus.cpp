#include "models/pmus.h"

#include "models/control_bits.h"
#include "models/pmu/amd_core/core_pmu.h"
#include "models/pmu/amd_ibs/ibs_pmu.h"
#include "models/pmu/power/power_pmu.h"

extern "C" const control_registers power_control_registers, ibs_control_registers, amd_core_control_registers;

namespace pmusim
{

namespace
{

template <typename Pmu>
std::unique_ptr<Monitor> make(const char *name, const Environment &environment)
{
    return std::make_unique<Pmu>(name, environment);
}

const struct Model {
    const char *name;
    pmu_generation first, last; // that have it
    std::unique_ptr<Monitor> (*make)(const char *name, const Environment &environment);
    const control_registers *controls;
} models[] = {
    {"power", PMU_PPC970, PMU_POWER10, make<PowerPmu>, &power_control_registers},
    {"ibs", PMU_AMD_IBS, PMU_AMD_IBS, make<IbsPmu>, &ibs_control_registers},
    {"amd_core", PMU_AMD_IBS, PMU_AMD_IBS, make<AmdCorePmu>, &amd_core_control_registers},
};

} // namespace

PmuSet::PmuSet(const sc_core::sc_module_name &name, const Environment &environment) : sc_module(name)
{
    for (const Model &model : models) {
        if (environment.config.cpu.pmu < model.first || environment.config.cpu.pmu > model.last)
            continue;
        pmus_.push_back(model.make(model.name, environment));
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
    for (const pmusim::Model &model : pmusim::models)
        if (number >= model.controls->first && number <= model.controls->last)
            return model.controls;
    return nullptr;
}
