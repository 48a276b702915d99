// A SystemC simulation of its own for each chip, since one can be elaborated only once.
#pragma once

#include <memory>
#include <systemc>

namespace pmusim
{

class Simulation
{
public:
    Simulation();
    ~Simulation();
    Simulation(const Simulation &) = delete;
    Simulation &operator=(const Simulation &) = delete;

    // While one of these lives, SystemC's free functions mean this simulation.
    class Current
    {
    public:
        explicit Current(const Simulation &simulation);
        ~Current();
        Current(const Current &) = delete;
        Current &operator=(const Current &) = delete;

    private:
        sc_core::sc_simcontext *previous_;
    };

private:
    std::unique_ptr<sc_core::sc_simcontext> context_;
};

} // namespace pmusim
