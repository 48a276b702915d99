#include "isa/x86/disassemble.h"
#include "isa/x86/decoder.h"

#include <stdio.h>
#include <string.h>

// Zydis names each condition by its flags. These are the names that compilers and objdump use.
static void print_with_usual_condition(const char *whole, char *text, size_t text_size)
{
    static const char *const stems[] = {"j", "set", "cmov"};
    static const char *const conditions[][2] = {{"z ", "e "},   {"nz ", "ne "}, {"nb ", "ae "},
                                                {"nbe ", "a "}, {"nl ", "ge "}, {"nle ", "g "}};
    for (size_t stem = 0; stem < sizeof(stems) / sizeof(stems[0]); stem++) {
        size_t length = strlen(stems[stem]);
        for (size_t row = 0;
             !strncmp(whole, stems[stem], length) && row < sizeof(conditions) / sizeof(conditions[0]);
             row++) {
            const char *const *names = conditions[row];
            if (!strncmp(whole + length, names[0], strlen(names[0]))) {
                snprintf(text, text_size, "%s%s%s", stems[stem], names[1], whole + length + strlen(names[0]));
                return;
            }
        }
    }
    snprintf(text, text_size, "%s", whole);
}

uint32_t x86_disassemble(uint64_t address, const uint8_t *bytes, size_t size, char *text, size_t text_size)
{
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    struct x86_encoding encoding;
    x86_decoder_init(&decoder);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_CET, true); // endbr64 is better known by that name
    if (ZYAN_FAILED(x86_read_encoding(&decoder, bytes, size, &encoding)))
        return 0;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, true);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED);
    char whole[256] = "";
    ZydisFormatterFormatInstruction(&formatter, &encoding.decoded, encoding.operands,
                                    encoding.decoded.operand_count_visible, whole, sizeof(whole), address,
                                    NULL);
    print_with_usual_condition(whole, text, text_size);
    return encoding.decoded.length;
}
