#include "tests/properties/random_program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FUNCTIONS = 5,
    MAX_NESTING = 2,
    WIDEST_ACCESS = 16,
    FLOAT_REGISTERS = 8,
};

struct writer {
    FILE *stream;
    const struct program_language *language;
    enum program_kind kind;
    uint64_t function, labels, nesting;
};

static void expand(struct writer *writer, const char *pattern);

static const char *any_in(const char *const *list)
{
    size_t count = 1;
    while (list[count])
        count++;
    return list[roll() % count];
}

static void write_straight_code(struct writer *writer)
{
    for (uint64_t left = roll_between(1, 6); left > 0; left--)
        expand(writer, any_in(writer->language->straight));
}

static void write_any_code(struct writer *writer)
{
    const struct program_language *language = writer->language;
    writer->nesting++;
    for (uint64_t left = writer->nesting == 1 ? 5 : 2; left > 0; left--) {
        if (one_in(5))
            expand(writer, any_in(language->calling));
        else if (writer->kind == ANY_PROGRAM && one_in(6))
            expand(writer, any_in(language->unsteady));
        else if (writer->nesting <= MAX_NESTING && one_in(2))
            expand(writer, any_in(language->branching));
        else
            write_straight_code(writer);
    }
    writer->nesting--;
}

static const char *choice_for(const struct writer *writer, char letter, uint64_t label)
{
    static const char widths[] = "reb";
    switch (letter) {
    case 'c':
        return any_in(writer->language->conditions);
    case 'f':
        return text_of("%" PRIu64, roll() % FLOAT_REGISTERS);
    case 'i':
        return text_of("%d", (int16_t)roll());
    case 's':
        return text_of("%" PRIu64, roll_between(1, 31));
    case 'n':
        return text_of("%" PRIu64, roll_between(1, 6));
    case 'o':
        return text_of("%" PRIu64, roll() % (DATA_BYTES / WIDEST_ACCESS) * WIDEST_ACCESS);
    case 'u':
        return text_of("%" PRIu64, roll() % (DATA_BYTES - WIDEST_ACCESS));
    case 'L':
        return text_of(".L%" PRIu64 "_", label);
    case 'F':
        return text_of("function%" PRIu64, roll_between(writer->function + 1, FUNCTIONS));
    default:
        return any_in(writer->language->registers[strchr(widths, letter) - widths]);
    }
}

static void expand(struct writer *writer, const char *pattern)
{
    uint64_t label = writer->labels++;
    for (; *pattern; pattern++) {
        if (*pattern != '@')
            fputc(*pattern, writer->stream);
        else if (*++pattern == 'S')
            write_straight_code(writer);
        else if (*pattern == 'B')
            write_any_code(writer);
        else
            fputs(choice_for(writer, *pattern, label), writer->stream);
    }
    fputc('\n', writer->stream);
}

void build_random_program(const struct program_language *language, enum program_kind kind)
{
    char *text = NULL;
    size_t size = 0;
    struct writer writer = {.stream = open_memstream(&text, &size), .language = language, .kind = kind};
    fprintf(writer.stream, ".set DATA_BYTES, %d\n.lcomm far, 1 << 20\n.data\n.p2align 7\ndata:\n",
            DATA_BYTES);
    for (size_t offset = 0; offset < DATA_BYTES; offset += sizeof(uint64_t))
        fprintf(writer.stream, ".quad %" PRIu64 "\n", roll() * roll());
    fputs("saved: .zero 256\nletters: .zero 16\n.text 1\n", writer.stream);
    for (writer.function = 1; writer.function <= FUNCTIONS; writer.function++) {
        fprintf(writer.stream, "function function%" PRIu64 "\n", writer.function);
        expand(&writer, writer.function < FUNCTIONS ? language->function : language->leaf);
        fprintf(writer.stream, "end_function function%" PRIu64 "\n", writer.function);
    }
    writer.function = 0;
    fputs(".text\n", writer.stream);
    expand(&writer, language->main);
    fclose(writer.stream);
    language->assemble("program", keep(text));
}
