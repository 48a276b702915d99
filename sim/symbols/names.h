// Symbols as people read and type them.
#pragma once

#include "sim/base/nearest.h"

// Demangled if it is C++'s or Rust's, and safe to print. The caller frees it.
char *symbol_display_name(const char *symbol);

// How well a typed name describes a symbol; the later, the better. A compiler's copy of a function, such as
// solve.constprop.0, comes just below the function itself.
enum name_fit {
    NAME_DIFFERS,
    NAME_OF_OLD_VERSION, // solve, for solve@V1, which no new program can call
    NAME_UNQUALIFIED_COPY,
    NAME_UNQUALIFIED, // solve, or grid::solve
    NAME_WITHOUT_TEMPLATE_COPY,
    NAME_WITHOUT_TEMPLATE, // app::grid::solve
    NAME_WITHOUT_PARAMETERS_COPY,
    NAME_WITHOUT_PARAMETERS, // app::grid<int>::solve
    NAME_DEMANGLED_COPY,
    NAME_DEMANGLED, // app::grid<int>::solve(int)
    NAME_EXACT,     // the symbol itself, with or without its default version
};

// The first is quick, and knows only NAME_EXACT and NAME_OF_OLD_VERSION.
enum name_fit symbol_fits_exactly(const char *symbol, const char *typed);
enum name_fit symbol_fits_demangled(const char *symbol, const char *typed);

// Offers the short forms of a symbol. `nearest->best` is then the caller's to free.
void symbol_offer(struct nearest *nearest, const char *symbol);
