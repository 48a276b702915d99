/* VDSO_BYTES long. The tables have fixed places, so that a program reads the same addresses whichever
   linker made them. POWER's trampoline, one instruction into .text, is at LINUX_SIGNAL_TRAMPOLINE. */
PHDRS {
    image PT_LOAD FILEHDR PHDRS FLAGS(5);
    dynamic PT_DYNAMIC FLAGS(4);
    note PT_NOTE FLAGS(4);
    frames PT_GNU_EH_FRAME;
}

SECTIONS {
    . = SIZEOF_HEADERS;
    .hash : { *(.hash) } :image
    .gnu.hash 0x180 : { *(.gnu.hash) }
    .dynsym 0x200 : { *(.dynsym) }
    .dynstr 0x340 : { *(.dynstr) }
    .gnu.version 0x420 : { *(.gnu.version) }
    .gnu.version_d 0x440 : { *(.gnu.version_d) }
    .dynamic 0x480 : { *(.dynamic) } :image :dynamic
    .note 0x5a0 : { *(.note.gnu.build-id) } :image :note
    .text 0x600 : { *(.text) } :image
    .eh_frame_hdr : { *(.eh_frame_hdr) } :image :frames
    .eh_frame : { *(.eh_frame) } :image
    /DISCARD/ : { *(.data .bss .note.gnu.property .note.GNU-stack) }
}
