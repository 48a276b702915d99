/* One page. The trampoline's place, one instruction into .text, is fixed by LINUX_SIGNAL_TRAMPOLINE. */
PHDRS {
    image PT_LOAD FILEHDR PHDRS FLAGS(5);
    dynamic PT_DYNAMIC FLAGS(4);
    frames PT_GNU_EH_FRAME;
}

SECTIONS {
    . = SIZEOF_HEADERS;
    .hash : { *(.hash) } :image
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .dynamic : { *(.dynamic) } :image :dynamic
    .eh_frame_hdr : { *(.eh_frame_hdr) } :image :frames
    .eh_frame : { *(.eh_frame) } :image
    . = 0x800;
    .text : { *(.text) }
}
