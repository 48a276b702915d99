#include "models/pmu/power/counter_unit.h"

namespace pmusim
{

namespace
{

constexpr uint32_t max_phantom_counts = 200; // the driver allows for 256

} // namespace

CounterUnit::CounterUnit(const sc_core::sc_module_name &name, const Environment &environment,
                         Listener &listener)
    : RegisterUnit(name, environment.config.pmu.register_access), environment_(environment),
      generation_(*power_generation_of(static_cast<pmu_generation>(environment.config.cpu.pmu))),
      listener_(listener), counters_(generation_.counters)
{
    for (uint32_t pmc = 1; pmc <= generation_.counters; pmc++) {
        counters_[pmc - 1].pmc = pmc;
        counters_[pmc - 1].limited = generation_.limited_pmc56 && pmc >= 5;
    }
    selectors_.mmcr0 = MMCR0_FC | (generation_.has_isa31 ? MMCR0_PMCCEXT : 0);
    select_events();
}

// Events until bit 31 next turns on.
uint64_t CounterUnit::remaining(const Counter &counter)
{
    return uint64_t{static_cast<uint32_t>(PMC_OVERFLOWED - 1 - counter.value)} + 1 - counter.lead;
}

bool CounterUnit::is_condition_enabled(const Counter &counter) const
{
    const uint64_t enable = counter.pmc == 1 ? MMCR0_PMC1CE : MMCR0_PMCJCE;
    return !counter.limited && (selectors_.mmcr0 & enable) != 0;
}

bool CounterUnit::may_alert(const Counter &counter) const
{
    return is_armed() && is_condition_enabled(counter);
}

uint64_t CounterUnit::earliest_alert(const span &ahead, Budget &budget) const
{
    uint64_t earliest = NEVER;
    for (const Counter *counter : running_[ahead.privilege])
        if (may_alert(*counter))
            earliest =
                std::min(earliest, earliest_overflow(ahead, counter->choice, remaining(*counter), budget));
    return earliest;
}

moment CounterUnit::next_change(const span &span)
{
    moment first = span.to;
    for (Counter *counter : running_[span.privilege]) {
        counter->overflow =
            counter->limited ? std::nullopt : find_overflow(span, counter->choice, remaining(*counter));
        if (counter->overflow && is_before(counter->overflow->moment, first))
            first = counter->overflow->moment;
    }
    return first;
}

void CounterUnit::observe(const span &span)
{
    bool condition = false;
    for (Counter *counter : running_[span.privilege]) {
        counter->value += static_cast<uint32_t>(span_count(&span, counter->choice));
        if (!counter->overflow || is_before(span.to, counter->overflow->moment))
            continue;
        if (counter->lead == 0)
            environment_.tell(&chip_observer::overflowed, UNIT_COUNTERS, counter->pmc, counter->overflow->seq,
                              &span);
        counter->lead = 0;
        condition = condition || is_condition_enabled(*counter);
    }
    if (condition)
        meet_condition();
}

// The ISA's "enabled condition": FCECE freezes on it whether or not PMAE lets it alert.
void CounterUnit::meet_condition()
{
    const bool alerts = is_armed();
    const uint64_t freeze = (selectors_.mmcr0 & MMCR0_FCECE) != 0 ? MMCR0_FC : 0;
    set_mmcr0((selectors_.mmcr0 & ~MMCR0_PMXE) | (alerts ? MMCR0_PMAO : 0) | freeze);
    if (alerts)
        listener_.alert_raised();
}

// Without the erratum, a counter that already has bit 31 set meets the condition as soon as it may.
void CounterUnit::check_level()
{
    if (environment_.config.errata.edge_overflow != 0 || (selectors_.mmcr0 & MMCR0_FC) != 0)
        return;
    if (std::any_of(counters_.begin(), counters_.end(), [&](const Counter &counter) {
            return (counter.value & PMC_OVERFLOWED) != 0 && is_condition_enabled(counter);
        }))
        meet_condition();
}

bool CounterUnit::is_frozen_in(const Counter &counter, privilege privilege) const
{
    static constexpr std::array<uint64_t, PRIVILEGE_COUNT> shared = {MMCR0_FCP, MMCR0_FCS, MMCR0_FCHV};
    static constexpr std::array<uint32_t, PRIVILEGE_COUNT> own = {MMCR2_FCP_BIT, MMCR2_FCS_BIT,
                                                                  MMCR2_FCH_BIT};
    if (privilege == PRIVILEGE_KERNEL && environment_.config.machine.bare_metal != 0)
        privilege = PRIVILEGE_HYPERVISOR;
    if ((selectors_.mmcr0 & (shared.at(privilege) | MMCR0_FCM0)) != 0)
        return true;
    if (!generation_.has_isa207)
        return false;
    const uint64_t mmcr2 = selectors_.mmcr2 << (MMCR2_BITS_PER_COUNTER * (counter.pmc - 1));
    return ((mmcr2 >> own.at(privilege) | mmcr2 >> MMCR2_FCM0_BIT) & 1) != 0 ||
           (selectors_.mmcr0 & (counter.pmc >= 5 ? MMCR0_FC56 : MMCR0_FC14)) != 0;
}

void CounterUnit::find_running()
{
    for (const privilege privilege : {PRIVILEGE_USER, PRIVILEGE_KERNEL, PRIVILEGE_HYPERVISOR}) {
        running_.at(privilege).clear();
        ignored_.at(privilege) = true;
        for (Counter &counter : counters_) {
            const bool counts = counter.choice.signal < SIGNAL_NONE && !is_frozen_in(counter, privilege);
            if (counts)
                ignored_.at(privilege) = false;
            if (counter.limited || (counts && (selectors_.mmcr0 & MMCR0_FC) == 0))
                running_.at(privilege).push_back(&counter);
        }
    }
}

void CounterUnit::select_events()
{
    for (Counter &counter : counters_)
        counter.choice = power_decode_selectors(&environment_.config, &selectors_, counter.pmc);
    find_running();
}

void CounterUnit::set_mmcr0(uint64_t value)
{
    const uint64_t changed = selectors_.mmcr0 ^ value;
    selectors_.mmcr0 = value;
    if ((changed & MMCR0_970_SELECTORS) != 0)
        select_events();
    else
        find_running();
    if ((changed & MMCR0_FC) != 0)
        environment_.tell(&chip_observer::frozen, UNIT_COUNTERS, (value & MMCR0_FC) != 0);
}

void CounterUnit::write_mmcr0(uint64_t value)
{
    const bool was_alerted = (selectors_.mmcr0 & MMCR0_PMAO) != 0;
    set_mmcr0(value & UINT32_MAX);
    if ((value & MMCR0_PMAO) == 0 && was_alerted)
        listener_.alert_cleared();
    else if ((value & MMCR0_PMAO) != 0 && !was_alerted)
        listener_.alert_written();
    check_level();
    listener_.mmcr0_written();
}

void CounterUnit::write_counter(Counter &counter, uint32_t value)
{
    if (counter.limited)
        return;
    counter.value = value;
    counter.lead = 0;
    const auto &errata = environment_.config.errata;
    if (errata.early_interrupt != 0 && is_speculative(counter.choice) && remaining(counter) > 1 &&
        environment_.random.one_in(errata.one_in, Chooser::early_alert, ++loads_)) {
        const uint64_t most = std::min<uint64_t>(remaining(counter) - 1, max_phantom_counts);
        counter.lead =
            static_cast<uint32_t>(1 + environment_.random.draw(Chooser::early_alert, loads_) % most);
    }
    check_level();
}

CounterUnit::Counter *CounterUnit::counter_at(uint32_t number)
{
    return number - SPR_PMC1 < counters_.size() ? &counters_[number - SPR_PMC1] : nullptr;
}

std::optional<uint64_t> CounterUnit::peek(uint32_t number) const
{
    if (number - SPR_PMC1 < counters_.size())
        return counters_[number - SPR_PMC1].value;
    if (number == SPR_MMCR0)
        return selectors_.mmcr0;
    if (number == SPR_MMCR1)
        return selectors_.mmcr1;
    if (number == SPR_MMCR2 && generation_.has_isa207)
        return selectors_.mmcr2;
    if (number == SPR_MMCR3 && generation_.has_isa31)
        return selectors_.mmcr3;
    return std::nullopt;
}

// With the count_rollback erratum, a running counter may show speculative counts that it later takes back.
std::optional<uint64_t> CounterUnit::read(uint32_t number)
{
    const auto &errata = environment_.config.errata;
    const Counter *counter = counter_at(number);
    if (counter == nullptr || errata.count_rollback == 0 || !is_speculative(counter->choice) ||
        (selectors_.mmcr0 & MMCR0_FC) != 0 || remaining(*counter) <= max_phantom_counts ||
        !environment_.random.one_in(errata.one_in, Chooser::phantom_count, ++speculative_reads_))
        return peek(number);
    const uint64_t phantom = environment_.random.draw(Chooser::phantom_count, speculative_reads_);
    return static_cast<uint32_t>(counter->value + 1 + phantom % max_phantom_counts);
}

bool CounterUnit::write(uint32_t number, uint64_t value)
{
    if (!peek(number))
        return false;
    if (Counter *counter = counter_at(number)) {
        write_counter(*counter, static_cast<uint32_t>(value));
    } else if (number == SPR_MMCR0) {
        write_mmcr0(value);
    } else {
        (number == SPR_MMCR1   ? selectors_.mmcr1
         : number == SPR_MMCR2 ? selectors_.mmcr2
                               : selectors_.mmcr3) = value;
        select_events();
    }
    return true;
}

} // namespace pmusim
