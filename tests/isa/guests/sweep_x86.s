# The macro `sweep` runs an instruction with each of the inputs: see sweep.h for the layouts.
# It may use rax, rbx, rcx, rdx, xmm0 to xmm2, mm0, mm1, st(0), st(1), and memory at rsi and rdi.
	.macro	sweep instruction, x87
	lea	r14,[rip+inputs]
1:	call	prepare
	.if	\x87
	call	prepare_x87
	.endif
	\instruction
	call	collect
	.if	\x87
	call	collect_x87
	.endif
	add	r15,96
	add	r14,128
	cmp	r14,r13
	jne	1b
	.endm

	.macro	finish
	mov	eax,1			# write
	mov	edi,1
	mov	esi,0x20000000
	mov	edx,SIZE
	syscall
	mov	eax,60			# exit
	xor	edi,edi
	syscall
	.endm

	.bss
	.space	SIZE+4096
	.text
	.globl	_start
_start:
	mov	r15d,0x20000000		# the output
	lea	r12,[r15+SIZE]		# scratch memory
	lea	rsp,[r12+2048]
	lea	r13,[rip+inputs+CASES*128]
	jmp	instructions

prepare:
	.irp	number,0,1,2,3
	movups	xmm\number,[r14+16*\number]
	movups	[r12+16*(3-\number)],xmm\number
	.endr
	mov	eax,[r14+112]
	and	eax,0x6000		# a rounding mode
	or	eax,0x1f80
	mov	[r12+64],eax
	ldmxcsr	[r12+64]
	mov	eax,[r14+104]
	and	eax,0x8d5
	push	rax
	popfq
	mov	rax,[r14+64]
	mov	rbx,[r14+72]
	mov	rcx,[r14+80]
	mov	rdx,[r14+88]
	mov	rsi,r12
	lea	rdi,[r12+16]
	ret

# Numbers get the leading bit that their exponent calls for.
	.macro	push_x87 number
	mov	r8,[r14+64+8*\number]
	movzx	r9d,word ptr [r14+120+2*\number]
	mov	[r12+72],r9w
	bts	r8,63
	test	r9d,0x7fff
	jnz	2f
	btr	r8,63
2:	mov	[r12+64],r8
	fld	tbyte ptr [r12+64]
	.endm

prepare_x87:
	pushfq
	fninit
	mov	r8d,[r14+112]
	and	r8d,0xc00
	or	r8d,0x37f
	mov	[r12+64],r8d
	fldcw	[r12+64]
	push_x87 1
	push_x87 0
	popfq
	ret

collect:
	pushfq
	pop	qword ptr [r15+56]
	movups	[r15],xmm1
	movups	[r15+16],xmm0
	mov	[r15+32],rax
	mov	[r15+40],rdx
	lea	rbx,[rbx+rcx*2]
	lea	rbx,[rbx+rsi*4]
	lea	rbx,[rbx+rdi*8]
	mov	[r15+48],rbx
	stmxcsr	[r15+80]
	xor	eax,eax
	.irp	offset,0,8,16,24
	imul	rax,rax,8191
	add	rax,[r12+\offset]
	.endr
	mov	[r15+88],rax
	ret

collect_x87:
	fnstsw	[r15+72]
	fxsave	[r12+512]
	movups	xmm0,[r12+512+32]
	movups	[r15],xmm0
	movups	xmm0,[r12+512+48]
	movups	[r15+16],xmm0
	ret

	.balign	16
inputs:
	.incbin	"inputs"
instructions:
