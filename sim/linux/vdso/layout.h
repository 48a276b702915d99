// Where the vDSO and its data are in every process. Assembly includes this too.
#pragma once

#define VDSO_ADDRESS 0x7ffff8000000
#define VDSO_BYTES 0x2000
#define VVAR_BYTES 0x10000 // a whole page of any size
#define VVAR_ADDRESS (VDSO_ADDRESS - VVAR_BYTES)

// Offsets of the doublewords in [vvar]. The counter is POWER's time base or x86's TSC, and starts at boot.
#define VVAR_TICK_NS 0       // the whole nanoseconds in one tick of the counter
#define VVAR_TICK_FRACTION 8 // and the rest, in units of 2^-64
#define VVAR_BOOT_SECONDS 16 // the date at boot
#define VVAR_COUNTER_HZ 24
#define VVAR_SECOND_RECIPROCAL 32
#define VVAR_WORDS 5

// Division by multiplying: seconds = (ns >> 9) * SECOND_RECIPROCAL >> (64 + 11) for any ns,
// and microseconds = ns * MICROSECOND_RECIPROCAL >> 38 for ns below 2^32.
#define SECOND_RECIPROCAL 0x44b82fa09b5a53
#define MICROSECOND_RECIPROCAL 0x10624dd3

// Sets of clock ids. Any other clock needs the system call.
#define VDSO_DATE_CLOCKS 0x821 // REALTIME, REALTIME_COARSE, TAI
#define VDSO_CLOCKS 0x8f3      // those, MONOTONIC with its RAW and COARSE forms, and BOOTTIME
#define VDSO_LAST_CLOCK 11
