// The options that several commands share, as argp parsers. The input of each is a struct recipe.
#pragma once

#include "sim/machine/recipe.h"

#include <argp.h>
#include <setjmp.h>

extern const struct argp machine_options;  // --cpu, --set, --kernel and --shim-include
extern const struct argp program_options;  // the other common options, and the program
extern const struct argp event_options;    // -e, -a and -C
extern const struct argp sampling_options; // the other sampling options
extern const struct argp analysis_options; // --sampler and --attribution
extern const struct argp file_options;     // those that only shape perf.data

// Children for a command's own parser, which must give each the recipe with share_recipe().
extern const struct argp_child running_children[], counting_children[], sampling_children[],
    analysis_children[], recording_children[];
void share_recipe(struct argp_state *state, struct recipe *recipe);

// Parses a command's arguments, of which the first is its name. Ends the process on an error or for --help.
void parse_command(const struct argp *parser, int32_t argc, char **argv, void *input);

// The options of sampling_children, after a first argument that is ignored. Returns 0 or -1, and never
// prints.
int32_t parse_recipe(int32_t argc, char **argv, struct recipe *recipe);

extern jmp_buf *usage_escape; // or NULL

// Prints one message and ends the process with STATUS_REFUSED; or tells fail(), and takes usage_escape.
__attribute__((format(printf, 1, 2))) _Noreturn void usage_error(const char *format, ...);

// A whole number from `least` to 2^63 - 1, or a usage error that names the option.
uint64_t parse_number(const char *option, const char *text, uint64_t least);
void add_repeated(struct string_list *list, const char *option, const char *text);
