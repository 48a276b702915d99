// A module whose 64-bit registers are reached over a TLM-2.0 socket. The address is the SPR or MSR number.
#pragma once

#include "models/bus/clock.h"

#include <optional>
#include <tlm>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

namespace pmusim
{

class RegisterUnit : public sc_core::sc_module
{
public:
    tlm_utils::simple_target_socket<RegisterUnit, 64> socket{"socket"};

    RegisterUnit(const sc_core::sc_module_name &name, uint64_t access_cycles);

protected:
    // Nothing, or false, where the unit has no such register.
    virtual std::optional<uint64_t> peek(uint32_t number) const = 0;
    virtual std::optional<uint64_t> read(uint32_t number) { return peek(number); }
    virtual bool write(uint32_t number, uint64_t value) = 0;

private:
    void transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay);
    unsigned int transport_debug(tlm::tlm_generic_payload &payload);

    const sc_core::sc_time access_time_;
};

// The other end: reads and writes through an initiator socket.
class RegisterPort : public tlm_utils::simple_initiator_socket<RegisterPort, 64>
{
public:
    explicit RegisterPort(const char *name);

    // These add the time that they take to `delay`.
    std::optional<uint64_t> read(uint32_t number, sc_core::sc_time &delay);
    bool write(uint32_t number, uint64_t value, sc_core::sc_time &delay);
    std::optional<uint64_t> peek(uint32_t number);

private:
    void prepare(tlm::tlm_command command, uint32_t number);

    tlm::tlm_generic_payload payload_;
    uint64_t data_ = 0;
};

} // namespace pmusim
