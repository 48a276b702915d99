#include "models/waveform.h"

#include "models/bus/clock.h"
#include "models/simulation.h"

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sysc/tracing/sc_tracing_ids.h>

using namespace pmusim;
using namespace sc_core;

namespace
{

void trace(const std::string &name, const wire *wires, const wire_frame *frames, size_t count)
{
    const Simulation simulation;
    const Simulation::Current current(simulation);
    sc_report_handler::set_actions(SC_ID_TRACING_TIMESCALE_UNIT_, SC_DO_NOTHING);
    std::array<sc_dt::uint64, MAX_WIRES> values{};
    std::array<bool, MAX_WIRES> bits{};
    sc_start(cycles(frames[0].cycle));
    sc_trace_file *file = sc_create_vcd_trace_file(name.c_str());
    file->set_time_unit(1, SC_NS);
    for (size_t index = 0; index < MAX_WIRES; index++) {
        const wire &wire = wires[index];
        if (wire.name != nullptr && wire.width == 1)
            sc_trace(file, bits.at(index), wire.name);
        else if (wire.name != nullptr)
            sc_trace(file, values.at(index), wire.name, wire.width);
    }
    for (size_t index = 0; index < count; index++) {
        std::copy_n(frames[index].values, MAX_WIRES, values.begin());
        std::copy_n(frames[index].values, MAX_WIRES, bits.begin());
        sc_start(cycles(index + 1 < count ? frames[index + 1].cycle - frames[index].cycle : 1));
    }
    sc_close_vcd_trace_file(file);
}

// Leaves out the date and SystemC's version, and gives the first values the time stamp that they lack.
int32_t copy_trace(const std::string &path, FILE *stream, const wire_frame &first, const wire_frame &last)
{
    std::ifstream file(path);
    std::string line;
    bool in_body = false;
    bool whole = false;
    while (std::getline(file, line)) {
        in_body = in_body || line == "$timescale";
        if (line == "$dumpvars")
            std::fprintf(stream, "#%s\n", std::to_string(first.cycle).c_str());
        if (in_body)
            std::fprintf(stream, "%s\n", line.c_str());
        whole = whole || line == "#" + std::to_string(last.cycle + 1);
    }
    return whole ? 0 : -EIO; // SystemC does not check its writes
}

} // namespace

int32_t waveform_write(FILE *stream, const wire wires[MAX_WIRES], const wire_frame *frames, size_t count)
{
    std::error_code error;
    std::string folder = std::filesystem::temp_directory_path(error) / "pmusim-XXXXXX";
    if (error)
        return -error.value();
    if (mkdtemp(folder.data()) == nullptr)
        return -errno;
    int32_t result = 0;
    try {
        trace(folder + "/pmu", wires, frames, count);
        result = copy_trace(folder + "/pmu.vcd", stream, frames[0], frames[count - 1]);
    } catch (const std::exception &) {
        result = -EIO;
    }
    std::filesystem::remove_all(folder, error);
    return result;
}
