#include "models/bus/register_unit.h"

#include <cstring>

namespace pmusim
{

namespace
{

bool is_register_access(const tlm::tlm_generic_payload &payload)
{
    return payload.get_data_length() == sizeof(uint64_t) && payload.get_address() <= UINT32_MAX;
}

bool give(tlm::tlm_generic_payload &payload, std::optional<uint64_t> value)
{
    if (value)
        std::memcpy(payload.get_data_ptr(), &*value, sizeof *value);
    return value.has_value();
}

} // namespace

RegisterUnit::RegisterUnit(const sc_core::sc_module_name &name, uint64_t access_cycles)
    : sc_module(name), access_time_(cycles(access_cycles))
{
    socket.register_b_transport(this, &RegisterUnit::transport);
    socket.register_transport_dbg(this, &RegisterUnit::transport_debug);
}

void RegisterUnit::transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay)
{
    const auto number = static_cast<uint32_t>(payload.get_address());
    bool done = is_register_access(payload);
    if (done && payload.is_write()) {
        uint64_t value = 0;
        std::memcpy(&value, payload.get_data_ptr(), sizeof value);
        done = write(number, value);
    } else if (done) {
        done = give(payload, read(number));
    }
    if (done)
        delay += access_time_;
    payload.set_response_status(done ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

unsigned int RegisterUnit::transport_debug(tlm::tlm_generic_payload &payload)
{
    const bool done = is_register_access(payload) && payload.is_read() &&
                      give(payload, peek(static_cast<uint32_t>(payload.get_address())));
    return done ? sizeof(uint64_t) : 0;
}

RegisterPort::RegisterPort(const char *name) : simple_initiator_socket(name)
{
    payload_.set_data_ptr(reinterpret_cast<unsigned char *>(&data_));
    payload_.set_data_length(sizeof data_);
    payload_.set_streaming_width(sizeof data_);
}

void RegisterPort::prepare(tlm::tlm_command command, uint32_t number)
{
    payload_.set_command(command);
    payload_.set_address(number);
    payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

std::optional<uint64_t> RegisterPort::read(uint32_t number, sc_core::sc_time &delay)
{
    prepare(tlm::TLM_READ_COMMAND, number);
    (*this)->b_transport(payload_, delay);
    return payload_.is_response_ok() ? std::optional(data_) : std::nullopt;
}

bool RegisterPort::write(uint32_t number, uint64_t value, sc_core::sc_time &delay)
{
    data_ = value;
    prepare(tlm::TLM_WRITE_COMMAND, number);
    (*this)->b_transport(payload_, delay);
    return payload_.is_response_ok();
}

std::optional<uint64_t> RegisterPort::peek(uint32_t number)
{
    prepare(tlm::TLM_READ_COMMAND, number);
    return (*this)->transport_dbg(payload_) != 0 ? std::optional(data_) : std::nullopt;
}

} // namespace pmusim
