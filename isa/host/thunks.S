// The loads and stores of translated code. Each executor has a copy within reach of a direct call.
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

// Goes to `miss` unless the line log's filter for this kind of access has the line.
        .macro check_filter kind, miss
        mov r10d, r11d
        shr r10d, 3
        and r10d, (THUNK_FILTER_ENTRIES - 1) * 8
        add r10, [EXECUTOR + AT_LINE_LOG]
        mov r10, [r10 + \kind * THUNK_FILTER_ENTRIES * 8]
        xor r10, r11
        shr r10, 6
        jnz \miss
        .endm

// As log_new_line(). It sets ZF and does nothing if that would fill the log.
        .macro log_new_line kind
        mov r10, [EXECUTOR + AT_LINE_LOG]
        cmp dword ptr [r10 + IN_LOG_COUNT], THUNK_LOG_ENTRIES - 1
        je 1f
        push rax
        push r11
        and r11, -64
        mov eax, r11d
        shr eax, 3
        and eax, (THUNK_FILTER_ENTRIES - 1) * 8
        mov [r10 + rax + \kind * THUNK_FILTER_ENTRIES * 8], r11
        or r11, \kind
        mov eax, [r10 + IN_LOG_COUNT]
        mov [r10 + 8 * rax + IN_LOG_LINES], r11
        inc eax
        mov [r10 + IN_LOG_COUNT], eax
        pop r11
        pop rax
1:      ret
        .endm

// Turns r11 into the host's address. At `miss`, restore_address undoes what was done.
        .macro find_page cache, size, miss
        mov r10d, r11d
        shr r10d, 8
        and r10d, (THUNK_PAGES - 1) * 16
        sub r11, [EXECUTOR + r10 + \cache]
        cmp r11, 4096 - \size
        ja \miss
        add r11, [EXECUTOR + r10 + \cache + 8]
        .endm

        .macro restore_address cache
        add r11, [EXECUTOR + r10 + \cache]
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

        .macro store size, miss
        mov [NEXT_STORE], r11
        .if \size == 32
        lea r10, [r11 + 16]
        mov [NEXT_STORE + 32], r10
        .endif
        find_page AT_WRITABLE, \size, \miss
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
        ret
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

        .section .rodata
        .globl thunks, thunk_offsets
        .hidden thunks, thunk_offsets

        .balign 64
thunks:
        mov EXECUTOR, rdx
        mov NEXT_STORE, [EXECUTOR + AT_NEXT_STORE]
        jmp rcx

load_slowly:
        call_slowly AT_LOAD_SLOWLY
store_slowly:
        call_slowly AT_STORE_SLOWLY
log_loaded_line:
        log_new_line 0
log_stored_line:
        log_new_line 1

        .irp size, 1, 2, 4, 8, 16, 32
        .balign 64
load_\size:
        cmp qword ptr [EXECUTOR + AT_LINE_LOG], 0
        jne 1f
        find_page AT_READABLE, \size, 2f
        ret
1:      check_filter 0, 3f
4:      find_page AT_READABLE, \size, 2f
        ret
3:      call log_loaded_line
        jnz 4b
        jmp load_slowly_\size
2:      restore_address AT_READABLE
load_slowly_\size:
        mov r10d, \size
        jmp load_slowly

        .balign 64
store_\size:
        cmp qword ptr [EXECUTOR + AT_LINE_LOG], 0
        jne 1f
        store \size, 2f
1:      check_filter 1, 3f
4:      store \size, 2f
3:      call log_stored_line
        jnz 4b
        jmp store_slowly_\size
2:      restore_address AT_WRITABLE
store_slowly_\size:
        .if \size <= 8
        mov [EXECUTOR + AT_BUFFER], r13
        .endif
        mov r10d, \size
        jmp store_slowly
        .endr

        .org thunks + 4096
thunk_offsets:
        .irp size, 1, 2, 4, 8, 16, 32
        .short load_\size - thunks, store_\size - thunks
        .short load_slowly_\size - thunks, store_slowly_\size - thunks
        .endr

        .section .note.GNU-stack, "", @progbits
