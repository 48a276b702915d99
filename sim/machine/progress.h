// One line on standard error that says how far a long command has come, if that is a terminal.
#pragma once

// Only the command line does this: a program that embeds the library keeps its terminal.
void progress_enable(void);

// May be called often. A command that ends quickly shows nothing.
__attribute__((format(printf, 1, 2))) void progress_show(const char *format, ...);
void progress_clear(void);
