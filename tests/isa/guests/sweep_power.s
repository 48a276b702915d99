# Reads BATCH states, runs the instruction that each names on it, and writes them back, until the input ends.
# The layout is struct power_state of power_states.h. r31 points to the state, and waits in TAR meanwhile.
	.abiversion 2
	.set	GPRS, 1024
	.set	CR, GPRS + 256
	.set	XER, CR + 8
	.set	FPSCR, CR + 16
	.set	VSCR, CR + 24
	.set	PC, CR + 32
	.set	WINDOW, CR + 40
	.set	MEMORY, CR + 48
	.set	STATE, MEMORY + 128

	.macro	each_gpr operation
	.set	number, 0
	.rept	31
	\operation number, GPRS + 8 * number(31)
	.set	number, number + 1
	.endr
	.endm

	.macro	each_vsr operation
	.set	number, 0
	.rept	64
	li	3, 16 * number
	\operation number, 31, 3
	.set	number, number + 1
	.endr
	.endm

	.macro	copy_window to, from
	.set	offset, 0
	.rept	16
	ld	0, offset(\from)
	std	0, offset(\to)
	.set	offset, offset + 8
	.endr
	.endm

	.macro	transfer call, descriptor
	lis	30, states@h
	ori	30, 30, states@l
	lis	29, (BATCH * STATE)@h
	ori	29, 29, (BATCH * STATE)@l
1:	li	0, \call
	li	3, \descriptor
	mr	4, 30
	mr	5, 29
	sc
	bso	exit
	cmpdi	3, 0
	beq	exit
	add	30, 30, 3
	sub.	29, 29, 3
	bne	1b
	.endm

	.globl	_start
_start:
	li	0, 90			# mmap the data, with nothing after it
	lis	3, 0x2000
	lis	4, 1
	li	5, 3
	li	6, 0x32
	li	7, -1
	li	8, 0
	sc
batch:
	transfer 3, 0
	lis	31, states@h
	ori	31, 31, states@l
case:
	lis	30, current@ha
	std	31, current@l(30)
	ld	4, WINDOW(31)
	addi	5, 31, MEMORY
	copy_window 4, 5
	stdcx.	0, 0, 31		# drops any reservation, which is for another address
	lfd	0, FPSCR(31)
	mtfsf	255, 0, 1, 0
	ld	3, VSCR(31)
	mtvsrws	32, 3
	mtvscr	0
	each_vsr lxvd2x
	ld	3, XER(31)
	mtxer	3
	ld	3, CR(31)
	mtcr	3
	ld	3, PC(31)
	mtctr	3
	each_gpr ld
	ld	31, GPRS + 8 * 31(31)
	bctrl
	mttar	31
	lis	31, current@ha
	ld	31, current@l(31)
	each_gpr std
	mftar	3
	std	3, GPRS + 8 * 31(31)
	mfcr	3
	std	3, CR(31)
	mfxer	3
	std	3, XER(31)
	each_vsr stxvd2x
	mffs	0
	stfd	0, FPSCR(31)
	mfvscr	0
	mfvsrld	3, 32
	std	3, VSCR(31)
	ld	4, WINDOW(31)
	addi	5, 31, MEMORY
	copy_window 5, 4
	addi	31, 31, STATE
	lis	30, end@h
	ori	30, 30, end@l
	cmpd	31, 30
	bne	case
	transfer 4, 1
	b	batch
exit:
	li	0, 1
	li	3, 0
	sc

	.bss
	.balign	16
current:
	.space	16
states:
	.space	BATCH * STATE
end:
	.text
	.org	FIRST_SLOT
