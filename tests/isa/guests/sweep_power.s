# Calls each instruction at `instructions` with a slice of the inputs: see sweep.h for the layouts.
# The target is register 4 of each kind, and the sources are 6, 7 and 8. r9 points to memory, and r10 is an offset.
	.abiversion 2
	.globl	_start
_start:
	bcl	20,31,1f
1:	mflr	20
	addis	21,20,(instructions-1b)@ha
	addi	21,21,(instructions-1b)@l
	addi	20,20,inputs-1b
	lis	22,0x2000		# the output
	lis	24,SIZE@h
	ori	24,24,SIZE@l
	add	24,24,22		# its end, and a block of scratch memory after that
	addi	25,24,255
	rldicr	25,25,0,56
	li	26,16
	li	27,32
	li	28,48
	li	11,0
opcode:
	mr	23,20
	li	29,VARIANTS
variant:
	li	30,CASES/VARIANTS
case:
	lxvd2x	4,0,23
	lxvd2x	6,26,23
	lxvd2x	7,27,23
	lxvd2x	8,28,23
	stxvd2x	4,0,25
	stxvd2x	6,26,25
	stxvd2x	7,27,25
	stxvd2x	8,28,25
	.irp	number,4,6,7,8
	xxswapd	\number,\number
	xxlor	32+\number,\number,\number
	.endr
	ld	4,64(23)
	ld	6,72(23)
	ld	7,80(23)
	ld	8,88(23)
	ld	5,96(23)
	stdcx.	0,28,25			# drops the reservation, which is for another address
	ld	3,112(23)
	andis.	0,3,0xe000
	mtxer	0
	rldicl	0,3,0,62		# a rounding mode
	mtvsrd	0,0
	mtfsf	255,0,1,0
	rlwinm	0,3,0,15,15		# Java mode or not
	mtvsrws	32,0
	mtvscr	0
	rldicl	10,3,60,60
	ld	3,104(23)
	mtcr	3
	mr	9,25
	mtctr	21
	bctrl
	mfcr	3
	std	3,56(22)
	mfxer	3
	std	3,64(22)
	mffs	0
	stfd	0,72(22)
	mfvscr	0
	mfvsrld	3,32
	std	3,80(22)
	xxswapd	4,4
	xxswapd	36,36
	stxvd2x	4,0,22
	stxvd2x	36,26,22
	std	4,32(22)
	std	5,40(22)
	std	9,48(22)
	li	3,0
	.irp	offset,0,8,16,24,32,40
	ld	0,\offset(25)
	mulli	3,3,8191
	add	3,3,0
	.endr
	std	3,88(22)
	addi	22,22,96
	addi	23,23,128
	addic.	30,30,-1
	bne	case
	addi	21,21,8
	addic.	29,29,-1
	bne	variant
	cmpd	22,24
	bne	opcode
	li	0,4			# write
	li	3,1
	lis	4,0x2000
	sub	5,24,4
	sc
	li	0,1			# exit
	li	3,0
	sc
	.bss
	.space	SIZE+4096
	.text
	.balign	16
inputs:
	.incbin	"inputs"
instructions:
