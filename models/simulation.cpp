#include "models/simulation.h"

#include <cstdlib>

// The library refers to this, though we never let it call it. A user's own test bench overrides it.
extern "C" __attribute__((weak)) int sc_main(int /*argc*/, char * /*argv*/[])
{
    return EXIT_FAILURE;
}

namespace pmusim
{

Simulation::Simulation()
{
    sc_core::sc_simcontext *previous = sc_core::sc_curr_simcontext;
    context_ = std::make_unique<sc_core::sc_simcontext>();
    sc_core::sc_curr_simcontext = previous;
}

Simulation::~Simulation()
{
    const Current current(*this);
    context_.reset();
}

Simulation::Current::Current(const Simulation &simulation) : previous_(sc_core::sc_curr_simcontext)
{
    sc_core::sc_curr_simcontext = simulation.context_.get();
}

Simulation::Current::~Current()
{
    sc_core::sc_curr_simcontext = previous_;
}

} // namespace pmusim
