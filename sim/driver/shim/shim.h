// Forced into every file of a module. It stands in for the headers listed in empty-headers.txt; any other
// header that the driver asks for comes from the Linux tree.
#pragma once

#define __KERNEL__ 1
#define CONFIG_64BIT 1
#define CONFIG_PERF_EVENTS 1

#include "kernel/compiler.h"
#include "kernel/types.h"

#include "kernel/arithmetic.h"
#include "kernel/atomic.h"
#include "kernel/bits.h"
#include "kernel/context.h"
#include "kernel/cpu.h"
#include "kernel/memory.h"
#include "kernel/printk.h"
#include "kernel/sysfs.h"

#include <arch.h> // from the shim of a PMU

#include "kernel/perf_event.h"

#include <asm/perf_event.h>
