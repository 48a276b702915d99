# Turns numbered loops into the assembly that landing.c runs.
def routine: .number as $n |
    "run_\($n): push %rbx; push %r14; push %r15; mov %rdi, %r15; mov %rdx, %r14; mov $7, %ecx",
    (0, 1, 2, 3, 15 | "movsd nearly_one(%rip), %xmm\(.)"),
    ".p2align 6\n1:",
    (.loop | to_entries[] | "at_\($n)_\(.key): \(.value)"),
    "pop %r15; pop %r14; pop %rbx; ret";

def addresses: "addresses_\(.number): .quad \([.number as $n | .loop | keys[] | "at_\($n)_\(.)"] | join(", "))";

".text", (.[] | routine),
".data\n.p2align 3\nnearly_one: .double 1.0000000001", (.[] | addresses),
".globl loops\nloops:", (.[] | ".quad run_\(.number), \(.number), \(.loop | length), addresses_\(.number)"),
".quad 0\n.section .note.GNU-stack, \"\""
