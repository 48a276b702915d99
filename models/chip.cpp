#include "models/chip.h"

#include "models/core/core.h"
#include "models/core/warming.h"
#include "models/pmus.h"
#include "models/simulation.h"

#include <cstdio>

using namespace pmusim;

namespace
{

struct Board : sc_core::sc_module {
    const Environment environment;
    Core core;
    PmuSet pmus;
    Warmer warmer;
    std::vector<std::unique_ptr<RegisterPort>> ports;
    uint64_t accesses = 0;
    bool instant_accesses = false;

    Board(const sc_core::sc_module_name &name, const chip_config &config, const chip_options &options)
        : sc_module(name), environment{config, Random(options.seed), options.observer},
          core("core", environment, options.quantum), pmus("pmus", environment), warmer(core.memory(), config)
    {
        core.monitor(pmus.interface());
        core.interrupt(pmus.interrupt());
        for (RegisterUnit *unit : pmus.units()) {
            ports.push_back(std::make_unique<RegisterPort>(sc_core::sc_gen_unique_name("registers")));
            ports.back()->bind(unit->socket);
        }
    }

    // Offers the access to each unit in turn, then lets its time pass.
    template <typename Access>
    bool access(Access access)
    {
        accesses++;
        sc_core::sc_time delay;
        const bool done =
            std::any_of(ports.begin(), ports.end(), [&](const auto &port) { return access(*port, delay); });
        core.idle(instant_accesses ? 0 : whole_cycles(delay));
        return done;
    }
};

} // namespace

struct chip {
    Simulation simulation;
    std::unique_ptr<Board> board;
};

namespace
{

// No exception may cross into C.
template <typename Action>
auto on_board(chip *chip, Action action) noexcept
{
    constexpr int32_t status_refused = 125;
    try {
        const Simulation::Current current(chip->simulation);
        return action(*chip->board);
    } catch (const std::exception &error) {
        std::fprintf(stderr, "pmusim: the hardware model failed: %s\n", error.what());
        std::exit(status_refused);
    }
}

bool take(std::optional<uint64_t> found, uint64_t *value)
{
    *value = found.value_or(0);
    return found.has_value();
}

} // namespace

chip *chip_create(const chip_config *config, const chip_options *options)
{
    try {
        auto made = std::make_unique<chip>();
        const Simulation::Current current(made->simulation);
        made->board = std::make_unique<Board>("chip", *config, *options);
        sc_core::sc_start(sc_core::SC_ZERO_TIME);
        return made.release();
    } catch (const std::exception &) {
        return nullptr;
    }
}

void chip_destroy(chip *chip)
{
    if (chip != nullptr)
        on_board(chip, [&](Board &) { chip->board.reset(); });
    delete chip;
}

chip_outcome chip_run(chip *chip, const record *records, uint32_t count, bool drain)
{
    return on_board(chip, [&](Board &board) {
        board.core.begin(records, count, drain);
        sc_core::sc_start();
        return board.core.outcome();
    });
}

void chip_look_ahead(chip *chip)
{
    chip->board->core.look_ahead();
}

void chip_set_code_version(chip *chip, uint64_t version)
{
    chip->board->core.set_code_version(version);
}

uint64_t chip_cycle(const chip *chip)
{
    return chip->board->core.cycle();
}

uint64_t chip_completed(const chip *chip)
{
    return chip->board->core.completed();
}

uint64_t chip_replayed(const chip *chip)
{
    return chip->board->core.replayed();
}

void chip_join(chip *chip, struct chip *first)
{
    on_board(chip, [&](Board &board) { board.core.memory().join(first->board->core.memory()); });
}

void chip_set_turn_end(chip *chip, uint64_t cycle)
{
    chip->board->core.set_turn_end(cycle);
}

bool chip_has_in_flight(chip *chip, uint32_t first, const record *records, uint32_t count)
{
    return chip->board->core.has_in_flight(first, records, count);
}

void chip_clear(chip *chip)
{
    on_board(chip, [](Board &board) { board.core.clear(); });
}

bool chip_has_reservation(chip *chip)
{
    return chip->board->core.memory().has_reservation();
}

uint64_t chip_coherence_misses(chip *chip)
{
    return chip->board->core.memory().coherence_misses();
}

void chip_set_interrupts(chip *chip, bool pmu_enabled, uint64_t deadline)
{
    chip->board->core.set_interrupts(pmu_enabled, deadline);
}

bool chip_interrupt_pending(chip *chip)
{
    return chip_interrupt_due(chip) <= chip_cycle(chip);
}

uint64_t chip_interrupt_due(const chip *chip)
{
    return chip->board->pmus.interrupt_due();
}

void chip_acknowledge_interrupt(chip *chip)
{
    on_board(chip, [](Board &board) { board.pmus.acknowledged(); });
}

void chip_set_stepping(chip *chip, bool stepping)
{
    chip->board->core.set_stepping(stepping);
}

void chip_set_address_space(chip *chip, uint16_t space)
{
    chip->board->core.set_address_space(space);
}

void chip_preload(chip *chip, uint64_t address, uint64_t size)
{
    chip->board->core.preload(address, size);
}

void chip_warm(chip *chip, const uint64_t *lines, size_t count)
{
    chip->board->warmer.warm(lines, count);
}

void chip_warm_predictor(chip *chip, const record *branches, uint32_t count)
{
    chip->board->core.predictor().warm(branches, count);
}

void chip_finish_warming(chip *chip)
{
    chip->board->warmer.finish();
}

void chip_set_privilege(chip *chip, privilege privilege)
{
    chip->board->core.set_privilege(privilege);
}

void chip_transfer(chip *chip, const transfer *transfer)
{
    on_board(chip, [&](Board &board) {
        board.environment.tell(&chip_observer::transferred, transfer);
        board.pmus.transferred(*transfer);
        board.core.set_privilege(transfer->to_privilege);
    });
}

void chip_wait(chip *chip, uint64_t cycle_count)
{
    on_board(chip, [&](Board &board) { board.core.idle(cycle_count); });
}

bool chip_read_register(chip *chip, uint32_t number, uint64_t *value)
{
    return on_board(chip, [&](Board &board) {
        return board.access([&](RegisterPort &port, sc_core::sc_time &delay) {
            return take(port.read(number, delay), value);
        });
    });
}

bool chip_write_register(chip *chip, uint32_t number, uint64_t value)
{
    return on_board(chip, [&](Board &board) {
        return board.access(
            [&](RegisterPort &port, sc_core::sc_time &delay) { return port.write(number, value, delay); });
    });
}

uint64_t chip_register_accesses(const chip *chip)
{
    return chip->board->accesses;
}

void chip_set_instant_accesses(chip *chip, bool instant)
{
    chip->board->instant_accesses = instant;
}

bool chip_peek_register(chip *chip, uint32_t number, uint64_t *value)
{
    return on_board(chip, [&](Board &board) {
        return std::any_of(board.ports.begin(), board.ports.end(),
                           [&](const auto &port) { return take(port->peek(number), value); });
    });
}

uint64_t chip_read_bhrb(chip *chip, uint32_t entry)
{
    uint64_t value = 0;
    if (entry < bhrb_clear_address - bhrb_entry_address)
        chip_read_register(chip, bhrb_entry_address + entry, &value);
    return value;
}

void chip_clear_bhrb(chip *chip)
{
    chip_write_register(chip, bhrb_clear_address, 0);
}

uint64_t chip_physical_address(const chip_config *config, uint16_t space, uint64_t address)
{
    // An odd multiplier scatters the pages over a terabyte, and keeps neighbours distinct.
    constexpr uint64_t memory_size = UINT64_C(1) << 40;
    constexpr uint64_t scatter = 0x9e3779b1;
    const uint64_t page_size = config->memory.page_size;
    const uint64_t page = address / page_size + (address >> 40) * scatter + (uint64_t{space} << 16);
    return (page * scatter * page_size + address % page_size) % memory_size;
}
