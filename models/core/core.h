// The core as a SystemC module. It runs the pipeline ahead of SystemC's time as far as the PMU's budget
// allows, shows the PMU what has become certain, and stops for interrupts.
#pragma once

#include "models/chip.h"
#include "models/core/pipeline.h"
#include "models/monitor.h"

namespace pmusim
{

class Core : public sc_core::sc_module
{
public:
    sc_core::sc_port<MonitorInterface> monitor{"monitor"};
    sc_core::sc_in<bool> interrupt{"interrupt"};

    SC_HAS_PROCESS(Core);

    Core(const sc_core::sc_module_name &name, const Environment &environment, uint64_t quantum);

    // Hands over instructions. The core pauses the simulation when it has an outcome.
    void begin(const record *records, uint32_t count, bool drain);
    void look_ahead() { may_leave_ = true; }
    void set_code_version(uint64_t version) { pipeline_.set_code_version(version); }
    chip_outcome outcome() const { return outcome_; }

    uint64_t cycle() const { return now_.cycle; }
    uint64_t completed() const { return completed_; }
    uint64_t replayed() const { return pipeline_.replayed(); }

    void set_interrupts(bool pmu_enabled, uint64_t deadline);
    void set_privilege(privilege privilege);
    void set_address_space(uint16_t space);
    void preload(uint64_t address, uint64_t size) { pipeline_.preload(address, size); }
    void set_stepping(bool stepping) { stepping_ = stepping; }
    void idle(uint64_t cycle_count);

    // For several cores: see chip.h.
    MemorySystem &memory() { return pipeline_.memory(); }
    Predictor &predictor() { return pipeline_.predictor(); }
    void set_turn_end(uint64_t cycle) { turn_end_ = cycle; }
    bool has_in_flight(uint32_t first, const record *records, uint32_t count);
    void clear();

private:
    void step();
    bool synchronise();
    bool run_ahead();
    void take_interrupt();
    void flush();
    bool turn_is_over();
    void park();
    bool schedule(uint32_t most, const Budget &budget, bool may_leave);
    void advance_to(uint64_t cycle);
    span span_to(moment end);
    void pause(bool interrupted, uint64_t unfinished);

    const Environment &environment_;
    const uint64_t quantum_;
    Pipeline pipeline_;
    sc_core::sc_event wake_;
    uint32_t settling_deltas_ = 0;

    const record *records_ = nullptr;
    uint32_t waiting_ = 0;
    bool drain_ = false, may_leave_ = false;
    chip_outcome outcome_{};

    moment now_ = end_of_cycle(0); // the PMU and the observer have seen everything up to here
    uint64_t completed_ = 0;
    privilege privilege_ = PRIVILEGE_KERNEL;
    uint16_t space_ = 0;
    bool pmu_enabled_ = false;
    bool stepping_ = false;
    bool was_interrupted_ = false; // and has not been back in the program since
    uint64_t deadline_ = NEVER;
    uint64_t turn_end_ = NEVER;
    uint64_t cleared_at_ = NEVER; // the seq of the oldest instruction that clear() dropped
    std::vector<record> parked_;  // by slot
};

} // namespace pmusim
