// Writes the probe's random loops as assembly: make-loops x86|power SEED
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOOPS = 150,
    FEWEST_STEPS = 4,
    MOST_STEPS = 20,
    MOST_INSTRUCTIONS = 30, // with the loop's own, within PROBE_MAX_LOOP
    LONGEST_STEP = 3,
    TEXT_SIZE = 48,
};

// A step is instructions with semicolons between. D and S stand for two general registers, F for a
// floating-point one, L for an offset to load from and W for one to store to.
struct step {
    uint32_t weight;
    const char *text;
};

static const struct step x86_steps[] = {
    {30, "add S,D"},
    {15, "imul S,D"},
    {15, "mov L(%r14),D"},
    {12, "xor S,D"},
    {12, "mov S,W(%r14)"},
    {12, "shr $3,D"},
    {11, "addsd %xmm15,%xmmF"},
    {11, "mulsd %xmm15,%xmmF"},
    {11, "mov (%rsi),%rsi"},
    {8, "lea 8(S,D),D"},
    {8, "add L(%r14),D"},
    {8, "mov S,D"},
    {8, "nop"},
    {5, "paddd %xmm5,%xmm4"},
    {5, "test %rcx,%rcx;jz .+2"},
    {5, "cmp S,D;cmovb S,D"},
    {4, "popcnt S,D"},
    {4, "pshufd $27,%xmm4,%xmm5"},
    {3, "movq S,%xmm5"},
    {3, "divsd %xmm15,%xmmF"},
    {2, "movq %xmm4,D"},
    {1, "sqrtsd %xmmF,%xmmF"},
    {1, "mov $1000003,%eax;xor %edx,%edx;div %rcx"},
    {0},
};

static const struct step power_steps[] = {
    {30, "add D,D,S"},
    {15, "mulld D,D,S"},
    {15, "ld D,L(r3)"},
    {12, "xor D,D,S"},
    {12, "std S,W(r3)"},
    {12, "srdi D,D,3"},
    {11, "fadd fF,fF,f13"},
    {11, "fmul fF,fF,f13"},
    {11, "ld r5,0(r5)"},
    {8, "addi D,S,8"},
    {8, "mr D,S"},
    {8, "nop"},
    {5, "fmadd fF,fF,f13,f13"},
    {5, "cmpdi r4,0;beq .+4"},
    {4, "cntlzd D,S"},
    {4, "fmr f4,fF"},
    {3, "fdiv fF,fF,f13"},
    {1, "fsqrt fF,fF"},
    {1, "lis r0,15;divdu r0,r0,r4"},
    {0},
};

static const struct isa {
    const char *name;
    const struct step *steps;
    const char *registers[6];
    const char *ending;
} isas[] = {
    {"x86", x86_steps, {"%r8", "%r9", "%r10", "%r11", "%rbx", "%rdi"}, "sub $1,%r15;jnz 1b"},
    {"power", power_steps, {"r6", "r7", "r8", "r9", "r10", "r11"}, "bdnz 1b"},
};

struct loop {
    char lines[MOST_INSTRUCTIONS + 2][TEXT_SIZE];
    uint32_t count;
};

static uint64_t state;

static uint32_t below(uint32_t limit)
{
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((state >> 32) * limit >> 32);
}

static const char *choose_step(const struct step *steps)
{
    uint32_t total = 0;
    for (const struct step *step = steps; step->text; step++)
        total += step->weight;
    uint32_t draw = below(total);
    for (; draw >= steps->weight; steps++)
        draw -= steps->weight;
    return steps->text;
}

static void add_step(struct loop *loop, const struct isa *isa, const char *text)
{
    uint32_t target = below(6), source = (target + 1 + below(5)) % 6;
    uint32_t floating = below(4), offset = 8 * below(64);
    for (; *text; text++) {
        char *line = loop->lines[loop->count];
        char *end = line + strlen(line);
        size_t room = TEXT_SIZE - strlen(line);
        if (*text == ';')
            loop->count++;
        else if (*text == 'D' || *text == 'S')
            snprintf(end, room, "%s", isa->registers[*text == 'D' ? target : source]);
        else if (*text == 'F' || *text == 'L' || *text == 'W')
            snprintf(end, room, "%" PRIu32, *text == 'F' ? floating : *text == 'L' ? offset : 1024 + offset);
        else
            *end = *text;
    }
    loop->count++;
}

static void print_loop(const struct loop *loop, uint32_t number)
{
    bool counts_bits = false;
    printf("    .pushsection .rodata\n.Ltext%u:\n", number);
    for (uint32_t i = 0; i < loop->count; i++) {
        printf("    .ascii \"%s\\n\"\n", loop->lines[i]);
        counts_bits |= strstr(loop->lines[i], "popcnt") != NULL;
    }
    printf("    .byte 0\n.Loffsets%u:\n", number);
    for (uint32_t i = 0; i < loop->count; i++)
        printf("    .byte .Lloop%u_%u - .Lloop%u_0\n", number, i, number);
    printf("    .popsection\n    BEGIN loop/%u, 1, %u, %s, .Ltext%u, .Loffsets%u\n", number, loop->count,
           counts_bits ? "NEEDS_POPCNT" : "0", number, number);
    for (uint32_t i = 0; i < loop->count; i++)
        printf(".Lloop%u_%u: %s\n", number, i, loop->lines[i]);
    printf("9:  RETURN\n");
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("Usage: make-loops x86|power SEED\n", stderr);
        return EXIT_FAILURE;
    }
    const struct isa *isa = &isas[strcmp(argv[1], isas[0].name) != 0];
    state = strtoull(argv[2], NULL, 0);
    for (uint32_t number = 0; number < LOOPS; number++) {
        struct loop loop = {0};
        uint32_t steps = FEWEST_STEPS + below(MOST_STEPS - FEWEST_STEPS + 1);
        for (; steps && loop.count + LONGEST_STEP <= MOST_INSTRUCTIONS; steps--)
            add_step(&loop, isa, choose_step(isa->steps));
        add_step(&loop, isa, isa->ending);
        print_loop(&loop, number);
    }
    return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
