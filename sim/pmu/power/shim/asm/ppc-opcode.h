// The tree's own header, except that clrbhrb is spelt by name: the host would execute the raw word.
#pragma once

#include_next <asm/ppc-opcode.h>

#undef PPC_CLRBHRB
#define PPC_CLRBHRB "clrbhrb"
