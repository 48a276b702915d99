// The executable. All of pmusim is in the library.
#include "sim/tools/library/pmusim.h"

int main(int argc, char **argv)
{
    return pmusim_main(argc, argv);
}
