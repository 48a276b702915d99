// The loads and stores of translated code. Each executor has a copy within reach of a direct call: of the plain
// set, or of the one that logs lines.
//
// A thunk takes the guest's address in r11, and changes only r10, r11, r13, xmm15 and the flags. A load gives
// back in r11 where the bytes are. A store takes them from r13, or from the executor's buffer if there are more
// than 8. The call is followed by `test al, MARKER`, which only the slow way reads: see access.c.
//
// r12 is a copy of the executor's next_store, which translated code loads again after each call of C.
#include "isa/host/thunks.h"

        .intel_syntax noprefix

#define NEXT_STORE r12
#define EXECUTOR r14

// Turns r11 into the host's address, by a cache of pages or of lines. At `miss`, restore_address undoes what was
// done. `bound`, if given, is where the executor has the first offset that misses.
        .macro find cache, entries, bits, size, miss, bound
        mov r10d, r11d
        shr r10d, \bits - 4
        and r10d, (\entries - 1) * 16
        sub r11, [EXECUTOR + r10 + \cache]
        .ifb \bound
        cmp r11, (1 << \bits) - \size
        {disp32} ja \miss
        .else
        cmp r11, [EXECUTOR + \bound]
        {disp32} jae \miss
        .endif
8:      add r11, [EXECUTOR + r10 + \cache + 8]
        .endm

        .macro restore_address cache
        {disp32} add r11, [EXECUTOR + r10 + \cache]
        .endm

// As log_line(), and then caches the line if its page is cached. It sets ZF and does nothing if that would fill
// the log.
        .macro log_line kind, pages, lines
        push rax
        push rcx
        push r11
        and r11, -64
        mov eax, r11d
        shr eax, 3
        and eax, (THUNK_LINES - 1) * 8
        mov r10, [EXECUTOR + AT_LINE_LOG]
        cmp [r10 + rax + \kind * THUNK_LINES * 8], r11
        je 1f
        mov ecx, [r10 + IN_LOG_COUNT]
        cmp ecx, THUNK_LOG_ENTRIES - 1
        je 3f
        mov [r10 + rax + \kind * THUNK_LINES * 8], r11
        inc dword ptr [r10 + IN_LOG_COUNT]
        mov [r10 + 8 * rcx + IN_LOG_LINES], r11
        .if \kind
        or byte ptr [r10 + 8 * rcx + IN_LOG_LINES], \kind
        .endif
1:      mov [EXECUTOR + 2 * rax + \lines], r11
        find \pages, THUNK_PAGES, 12, 64, 4f
        mov [EXECUTOR + 2 * rax + \lines + 8], r11
2:      test rsp, rsp
3:      pop r11
        pop rcx
        pop rax
        ret
4:      xor qword ptr [EXECUTOR + 2 * rax + \lines], 64 // belongs in another slot
        jmp 2b
        .endm

// Stores 16 bytes, and fills in the rest of their logged_store.
        .macro store_half offset
        movups xmm15, [r11 + \offset]
        mov qword ptr [NEXT_STORE + 2 * \offset + 8], 16
        movups [NEXT_STORE + 2 * \offset + 16], xmm15
        movups xmm15, [EXECUTOR + AT_BUFFER + \offset]
        movups [r11 + \offset], xmm15
        .endm

        .macro store_scalar size
        .if \size == 1
        movzx r10d, byte ptr [r11]
        mov [r11], r13b
        .elseif \size == 2
        movzx r10d, word ptr [r11]
        mov [r11], r13w
        .elseif \size == 4
        mov r10d, [r11]
        mov [r11], r13d
        .else
        mov r10, [r11]
        mov [r11], r13
        .endif
        mov qword ptr [NEXT_STORE + 8], \size
        mov [NEXT_STORE + 16], r10
        .endm

        .macro store cache, entries, bits, size, miss, bound
        mov [NEXT_STORE], r11
        .if \size == 32
        lea r10, [r11 + 16]
        mov [NEXT_STORE + 32], r10
        .endif
        find \cache, \entries, \bits, \size, \miss, \bound
        .if \size <= 8
        store_scalar \size
        .else
        store_half 0
        .endif
        .if \size == 32
        store_half 16
        .endif
        add NEXT_STORE, (\size + 15) / 16 * 32
        mov [EXECUTOR + AT_NEXT_STORE], NEXT_STORE
        .endm

// Calls a function with the executor, the address, the size that is in r10, and the marker.
        .macro call_slowly function
        .irp register, rax, rcx, rdx, rsi, rdi, r8, r9
        push \register
        .endr
        mov rdi, EXECUTOR
        mov rsi, r11
        mov edx, r10d
        mov rcx, [rsp + 7 * 8]
        movzx ecx, byte ptr [rcx + 1]
        call [EXECUTOR + \function]
        mov r11, rax
        mov NEXT_STORE, [EXECUTOR + AT_NEXT_STORE]
        .irp register, r9, r8, rdi, rsi, rdx, rcx, rax
        pop \register
        .endr
        ret
        .endm

// Each thunk has the same place in both sets.
        .macro thunk_set name, logs
        .balign 64
\name:
        mov EXECUTOR, rdx
        mov NEXT_STORE, [EXECUTOR + AT_NEXT_STORE]
        jmp rcx

\name\()_load_slowly:
        call_slowly AT_LOAD_SLOWLY
\name\()_store_slowly:
        call_slowly AT_STORE_SLOWLY
        .if \logs
log_loaded_line:
        log_line 0, AT_READABLE, AT_READABLE_LINES
log_stored_line:
        log_line 1, AT_WRITABLE, AT_WRITABLE_LINES
        .endif

        .irp power, 0, 1, 2, 3, 4, 5
        .org \name + THUNK_AT(\power, THUNK_LOAD), 0xcc
        .if \logs
        find AT_READABLE_LINES, THUNK_LINES, 6, (1<<\power), 1f
        ret
1:      restore_address AT_READABLE_LINES
        call log_loaded_line
        jz 3f
        .endif
        find AT_READABLE, THUNK_PAGES, 12, (1<<\power), 2f
        ret
2:      restore_address AT_READABLE
        jmp 3f
        .org \name + THUNK_AT(\power, THUNK_LOAD_SLOWLY), 0xcc
3:      mov r10d, 1 << \power
        jmp \name\()_load_slowly

        .org \name + THUNK_AT(\power, THUNK_STORE), 0xcc
        .if \logs
        store AT_WRITABLE_LINES, THUNK_LINES, 6, (1<<\power), 1f
        ret
1:      restore_address AT_WRITABLE_LINES
        call log_stored_line
        jz 3f
        .endif
        store AT_WRITABLE, THUNK_PAGES, 12, (1<<\power), 2f
        ret
2:      restore_address AT_WRITABLE
        jmp 3f
        .org \name + THUNK_AT(\power, THUNK_STORE_SLOWLY), 0xcc
3:
        .if \power <= 3
        mov [EXECUTOR + AT_BUFFER], r13
        .endif
        mov r10d, 1 << \power
        jmp \name\()_store_slowly
        .endr
        .org \name + THUNKS_SPACE, 0xcc
        .endm

// A struct quick_way.
        .macro quick_way access, cache, entries, bits, power, bound
        .byte 9f - 7f, 8f - 7f
7:      \access \cache, \entries, \bits, (1<<\power), 9f, \bound
9:      .org 7b + QUICK_WAY_SPACE, 0xcc
        restore_address \cache
        .endm

        .section .rodata
        .globl plain_thunks, logging_thunks, quick_ways
        .hidden plain_thunks, logging_thunks, quick_ways

        thunk_set plain_thunks, 0
        thunk_set logging_thunks, 1

quick_ways:
        .irp power, 0, 1, 2, 3, 4, 5
        quick_way find, AT_READABLE, THUNK_PAGES, 12, \power, (AT_PAGE_BOUNDS+8*\power)
        quick_way store, AT_WRITABLE, THUNK_PAGES, 12, \power, (AT_PAGE_BOUNDS+8*\power)
        quick_way find, AT_READABLE_LINES, THUNK_LINES, 6, \power
        quick_way store, AT_WRITABLE_LINES, THUNK_LINES, 6, \power
        .endr

        .section .note.GNU-stack, "", @progbits
