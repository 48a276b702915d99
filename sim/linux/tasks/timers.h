// Timers on the simulated clock, or on a process's or thread's CPU time.
#pragma once

#include "sim/linux/abi/layouts.h"

#include <time.h>

// Sends the signals of those that have expired.
void timers_fire(struct linux_system *system);

// When the next one expires that could have any effect.
uint64_t timers_next_ns(const struct linux_system *system);

int32_t timer_choose_clock(const struct task *task, struct timer *timer, int32_t clock);

// Since boot, or since the counted task or process began; 0 once that has gone.
uint64_t timer_now(const struct linux_system *system, const struct timer *timer);

// Moves a timer past `now`, and says how many times it has expired.
uint64_t timer_advance(struct timer *timer, uint64_t now);

// Writes a timer's setting to one guest address and reads a new one from another. Either may be 0.
int32_t timer_exchange(struct task *task, struct timer *timer, enum time_unit unit, bool absolute,
                       uint64_t new_address, uint64_t old_address);
