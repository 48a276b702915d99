// Throws across a library that dlopen has loaded, in a thread, and out of a signal handler.
#include <csignal>
#include <dlfcn.h>
#include <iostream>
#include <stdexcept>
#include <thread>

namespace
{

struct Noisy {
    ~Noisy() { std::cout << "unwound\n"; }
};

void throwError()
{
    const Noisy noisy;
    throw std::runtime_error("thrown");
}

void attempt(void (*action)())
{
    try {
        action();
    } catch (const std::exception &error) {
        std::cout << error.what() << '\n';
    }
}

void throughLibrary()
{
    void *library = dlopen("libm.so.6", RTLD_NOW);
    std::cout << reinterpret_cast<double (*)(double)>(dlsym(library, "cbrt"))(27) << '\n';
    void *plugin = dlopen(PLUGIN, RTLD_LAZY);
    reinterpret_cast<void (*)(void (*)())>(dlsym(plugin, "call_back"))(throwError);
}

void fromHandler()
{
    static int (*volatile send)(int) = std::raise; // hides that raise is noexcept
    std::signal(SIGUSR1, [](int) { throwError(); });
    send(SIGUSR1);
}

} // namespace

int main()
{
    attempt(throughLibrary);
    std::thread(attempt, throwError).join();
    attempt(fromHandler);
    std::cout << "done\n";
}
