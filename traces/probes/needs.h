// Instructions beyond an ISA's baseline that a kernel may need. Assembly includes this too.
#pragma once

#define NEEDS_POPCNT 0x1
#define NEEDS_CRC32 0x2
#define NEEDS_FMA 0x4
#define NEEDS_AES 0x8
#define NEEDS_AVX2 0x10

#define NEEDS_POWER7 0x1
#define NEEDS_POWER8 0x2
#define NEEDS_POWER9 0x4
