// The x86-64 instructions that compute something, against the host's processor.
#include "isa/x86/flags.h"
#include "tests/isa/sweep.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_INSTRUCTIONS = 2048,
    OUTPUT_REGISTER = 15,
    ALL = ARITHMETIC_FLAGS,
    LOGIC = ALL & ~FLAG_ADJUST,
    SHIFT = LOGIC & ~FLAG_OVERFLOW,
    PRODUCT = FLAG_CARRY | FLAG_OVERFLOW,
    X87_TOP = 0x3800,
    MXCSR_EXCEPTIONS = 0x3f,
    X87_COMPARISON = 0x4500,
    X87_C1 = 0x200,
};

// `instructions` is expanded by bash. Only the flags named are defined, or agree between makers.
static const struct group {
    const char *instructions;
    uint32_t flags;
    uint32_t x87_status;
} groups[] = {
    {"{add,adc,sub,sbb,cmp,xadd,xchg,cmpxchg,mov}' '{al\\,bh,ax\\,bx,edx\\,ebx,rdx\\,rbx,[rsi]\\,ebx}", ALL,
     0},
    {"{and,or,xor,test}' '{al\\,bl,eax\\,ebx,[rsi]\\,rbx}", LOGIC, 0},
    {"{inc,dec,neg,not}' '{al,ax,eax,rax} 'lock '{inc,neg,not}' dword ptr [rsi]'", ALL, 0},
    {"'lock '{add,sbb,xadd,cmpxchg}' [rsi],'{ebx,rbx} cmpxchg{8,16}'b [rsi]'", ALL, 0},
    {"{shl,shr,sar,rol,ror,rcl,rcr}' '{eax,rax},{cl,1,7} {shld,shrd}' '{eax\\,ebx,rax\\,rbx},{cl,9}", SHIFT,
     0},
    {"{rol,ror,rcl,rcr,sar}' '{al,ax},cl", SHIFT, 0},
    {"{mul,imul}' '{bl,bx,ebx,rbx} 'imul '{eax\\,ebx,rax\\,rbx}{,\\,-77}", PRODUCT, 0},
    {"'or ebx,1; xor edx,edx; div '{ebx,rbx} 'or ebx,2; and ebx,-2; '{'cdq; idiv ebx','cqo; idiv rbx'}", 0,
     0},
    {"{bt,bts,btr,btc}' '{eax\\,ebx,rax\\,rbx,rax\\,37} 'and ebx,127; '{bt,bts}' [rsi],rbx'", FLAG_CARRY, 0},
    {"{bsf,bsr}' '{ax\\,bx,rax\\,rbx,rax\\,[rsi]}", FLAG_ZERO, 0},
    {"{lzcnt,tzcnt}' '{ax\\,bx,eax\\,ebx,rax\\,rbx,r8\\,[rsi+8]}", FLAG_ZERO | FLAG_CARRY, 0},
    {"'popcnt '{ax\\,bx,eax\\,ebx,rax\\,rbx,eax\\,[rsi]} 'crc32 "
     "'{eax\\,bl,eax\\,bh,eax\\,bx,eax\\,ebx,rax\\,rbx}",
     ALL, 0},
    {"'bswap '{eax,rax} cbw cwde cdqe cwd cdq cqo lahf sahf cmc", ALL, 0},
    {"'cmp rax,rbx; '{set{o,b,e,be,s,p,l,le}' al',cmov{no,ae,ne,a,ns,np,ge,g}' edx,ecx'} mov{s,z}x' "
     "rax,'{bl,bx}",
     ALL, 0},
    {"'and ecx,3; '{rep\\ {movs,stos,lods},rep{e,ne}\\ {cmps,scas}}{b,d}", ALL, 0},
    {"{add,sub,mul,div,min,max,sqrt,cmp{eq,lt,le,unord,neq,nlt,nle,ord}}{ps,pd,ss,sd}' xmm1,'{xmm2,[rsi]}",
     ALL, 0},
    {"{{,u}comis{s,d},{addsub,hadd,hsub,and,andn,or,xor,unpckl,unpckh}p{s,d}}' xmm1,'{xmm2,xmm1}", ALL, 0},
    {"cvt{ps2pd,pd2ps,ss2sd,sd2ss,dq2ps,dq2pd,{,t}p{s,d}2dq}' xmm1,'{xmm2,xmm1,[rsi]}", ALL, 0},
    {"cvt{,t}s{s,d}2si' '{eax,rax},{xmm2,[rsi]} cvtsi2s{s,d}' xmm1,'{ebx,rbx,dword\\ ptr\\ [rsi]}", ALL, 0},
    {"{round{ps,pd,ss,sd},shufp{s,d},blendp{s,d},insertps}' xmm1,xmm2,'{0,1,2,11,4,0x31,0xff}", ALL, 0},
    {"{pshuf{d,lw,hw},palignr,pblendw,mpsadbw,aeskeygenassist}' xmm1,'{xmm2,xmm1},{5,0x1b}", ALL, 0},
    {"'movsx eax,al; movsx edx,dl; 'pcmp{e,i}str{i,m}' xmm1,xmm2,'{0,2,0x08,0x09,0x14,0x1a,0x3a,0x45,0x72}",
     ALL, 0},
    {"p{{add,sub}{b,w,d,q,sb,sw,usb,usw},{min,max}{u,s}{b,w,d},cmp{eq,gt}{b,w,d,q},avg{b,w},{abs,sign}{b,w,d}"
     ","
     "mul{lw,ld,hw,huw,hrsw,dq,udq},madd{wd,ubsw},sadbw,ack{ss,us}{wb,dw},shufb,hminposuw,"
     "unpck{l,h}{bw,wd,dq,qdq},and,andn,or,xor,test,s{ll,rl}{w,d,q},sra{w,d},mov{s,z}x{bw,bd,bq,wd,wq,dq},"
     "blendvb}"
     "' xmm1,'{xmm2,xmm1}",
     ALL, 0},
    {"ph{add,sub}{w,d,sw}' xmm1,xmm2'", ALL, 0},
    {"{aes{enc,enclast,dec,declast,imc},blendvp{s,d},mov{ss,sd,hlps,lhps,ddup,shdup,sldup,q}}' "
     "xmm1,'{xmm2,xmm1}",
     ALL, 0},
    {"ps{{ll,rl}{w,d,q,dq},ra{w,d}}' xmm1,'{3,17,70} {pmovmskb,movmskps,movmskpd,movd}' eax,xmm2'", ALL, 0},
    {"{pextr{b,w,d},extractps}' '{eax,[rsi]},xmm2,1 pinsr{b,w,d}' xmm1,'{eax,[rsi]},1 'maskmovdqu xmm1,xmm2'",
     ALL, 0},
    {"'pextrq rax,xmm2,1' 'pinsrq xmm1,rax,1' mov{ss,sd,lps,hps,q,d,ups}' '{xmm1\\,[rsi],[rsi]\\,xmm1}", ALL,
     0},
    {"'movq mm0,rax; movq mm1,rbx; 'p{addsw,mulhw,shufb,acksswb,sadbw,sraw,haddw}' mm0,mm1; movq rax,mm0; "
     "emms'",
     ALL, 0},
    {"f{add,sub,subr,mul,div,divr}{' st,st(1)','p st(1),st',' '{d,q}'word ptr [rsi]'} fi{add,div}' dword ptr "
     "[rsi]'",
     ALL, X87_TOP},
    {"fsqrt fabs fchs frndint fxch fld{1,z} {fld,fst,fild,fistp}' '{d,q}'word ptr [rsi]'", ALL, X87_TOP},
    {"f{,u}comi{,p}' st,st(1)' fcmov{b,e,u,nbe}' st,st(1)' fist' word ptr [rsi]' 'fstp tbyte ptr [rsi]'",
     FLAG_ZERO | FLAG_PARITY | FLAG_CARRY, X87_TOP},
    {"f{,u}com{,p,pp} ftst", ALL, X87_TOP | X87_COMPARISON},
    {"fxam", ALL, X87_TOP | X87_COMPARISON | X87_C1},
    {"fscale fxtract 'fninit; 'fld{pi,l2e,l2t,lg2,ln2}", ALL, X87_TOP},
    {"'3: 'fprem{,1}'; fnstsw ax; test ah,4; jnz 3b; mov eax,0'", 0, X87_TOP | X87_COMPARISON | X87_C1},
};

static struct sweep sweep;
static struct {
    const char *text;
    const struct group *group;
} instructions[MAX_INSTRUCTIONS];

static size_t run(void)
{
    size_t count = 0;
    for (const struct group *group = groups; group < groups + COUNT_OF(groups); group++) {
        char *lines = shell_ok("set -f; printf '%%s\\n' %s", group->instructions);
        for (char *line = strtok(lines, "\n"); line; line = strtok(NULL, "\n")) {
            instructions[count].text = line;
            instructions[count++].group = group;
        }
    }
    char *source;
    size_t size;
    FILE *text = open_memstream(&source, &size);
    fprintf(text, "SIZE=%zu; CASES=%d\n.include \"%s/tests/isa/guests/sweep_x86.s\"\n",
            count * SWEEP_CASES * sizeof(struct sweep_output), SWEEP_CASES, SOURCE_DIR);
    for (size_t index = 0; index < count; index++)
        fprintf(text, "sweep \"%s\", %u\n", instructions[index].text, instructions[index].group->x87_status);
    fputs("finish\n", text);
    fclose(text);
    run_sweep(&sweep, ISA_X86_64, source, count * SWEEP_CASES, OUTPUT_REGISTER);
    free(source);
    return count;
}

static void blank(struct sweep_output *output, const struct group *group)
{
    output->condition &= group->flags;
    output->float_status &= group->x87_status;
    output->vector_status &= ~MXCSR_EXCEPTIONS;
    // What has been popped off the x87 stack is of no account.
    if (group->x87_status && (output->float_status & X87_TOP) == X87_TOP)
        output->vectors[1][0] = output->vectors[1][1] = 0;
    if (group->x87_status && (output->float_status & X87_TOP) == 0)
        memset(output->vectors, 0, sizeof(output->vectors));
}

static size_t count_differences(size_t index)
{
    size_t differences = 0;
    ck_assert_msg(!sweep.refused[index * SWEEP_CASES], "%s is refused", instructions[index].text);
    for (size_t at = index * SWEEP_CASES; at < (index + 1) * SWEEP_CASES; at++) {
        blank(&sweep.ours[at], instructions[index].group);
        blank(&sweep.theirs[at], instructions[index].group);
        if (memcmp(&sweep.ours[at], &sweep.theirs[at], sizeof(struct sweep_output)) != 0 &&
            differences++ < 1) {
            fputs(instructions[index].text, stderr);
            print_case(&sweep, at);
        }
    }
    return differences;
}

TEST(every_instruction_that_runs_gives_the_hosts_result)
{
    size_t count = run();
    size_t wrong = 0;
    for (size_t index = 0; index < count; index++)
        wrong += count_differences(index) != 0;
    ck_assert_uint_eq(wrong, 0);
    finish_sweep(&sweep);
}

TEST(long_double_functions_agree_with_the_hosts_to_17_digits)
{
    compile_guest(ISA_X86_64, "guests/long_double.c", "-lm");
    struct executor *executor = open_guest(ISA_X86_64);
    struct batch batch;
    do
        executor_skip(executor, UINT32_MAX, &batch);
    while (serve_guest(ISA_X86_64, executor, &batch));
    shell_ok("./guest | diff - out >&2");
    executor_close(executor);
}
