// Signal frames need only the register sets, and not the kernel's loader.
#pragma once

#include <uapi/asm/elf.h>
