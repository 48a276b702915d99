/* Links a program within reach of bca. The headers stay out of the segment, which would otherwise begin at
   address 0, where qemu-user may not map it. */
ENTRY(_start)
PHDRS {
    text PT_LOAD;
    note PT_NOTE;
}
SECTIONS {
    . = 0x4000;
    .text : { *(.text) } :text
    .rodata : { *(.rodata) } :text
    .note.gnu.build-id : { *(.note.gnu.build-id) } :text :note
}
