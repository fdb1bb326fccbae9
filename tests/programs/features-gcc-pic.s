	.file	"features.c"
	.option pic
	.attribute arch, "rv32i2p1_m2p0"
	.attribute unaligned_access, 0
	.attribute stack_align, 16
	.text
	.align	2
	.type	twice, @function
twice:
	lla	a4,.LANCHOR0
	lh	a5,0(a4)
	addi	a3,a5,1
	sh	a3,0(a4)
	slli	a0,a0,1
	add	a0,a0,a5
	ret
	.size	twice, .-twice
	.align	2
	.type	square, @function
square:
	mul	a0,a0,a0
	ret
	.size	square, .-square
	.align	2
	.type	choose, @function
choose:
	li	a5,7
	remu	a5,a0,a5
	li	a4,5
	bgtu	a5,a4,.L4
	addi	sp,sp,-16
	sw	ra,12(sp)
	slli	a5,a5,2
	lla	a4,.L6
	add	a5,a5,a4
	lw	a5,0(a5)
	add	a5,a5,a4
	jr	a5
	.section	.rodata
	.align	2
	.align	2
.L6:
	.word	.L11-.L6
	.word	.L10-.L6
	.word	.L9-.L6
	.word	.L8-.L6
	.word	.L7-.L6
	.word	.L5-.L6
	.text
.L11:
	li	a5,7
	divu	a0,a0,a5
	andi	a0,a0,7
	slli	a0,a0,2
	la	a5,table
	add	a5,a5,a0
	lw	a0,0(a5)
.L3:
	lw	ra,12(sp)
	addi	sp,sp,16
	jr	ra
.L10:
	li	a5,40
	remu	a0,a0,a5
	slli	a0,a0,2
	la	a5,history
	add	a5,a5,a0
	lw	a0,0(a5)
	addi	a0,a0,5
	sw	a0,0(a5)
	j	.L3
.L9:
	li	a5,6
	remu	a0,a0,a5
	lla	a5,.LANCHOR1
	add	a5,a5,a0
	lbu	a0,0(a5)
	j	.L3
.L8:
	li	a5,3
	remu	a0,a0,a5
	slli	a0,a0,2
	la	a5,names
	add	a5,a5,a0
	lw	a5,0(a5)
	lbu	a0,1(a5)
	j	.L3
.L7:
	call	twice
	j	.L3
.L5:
	andi	a4,a0,1
	slli	a4,a4,2
	la	a5,operations
	add	a5,a5,a4
	lw	a5,0(a5)
	jalr	a5
	j	.L3
.L4:
	li	a5,-3
	div	a0,a0,a5
	ret
	.size	choose, .-choose
	.align	2
	.type	fibonacci, @function
fibonacci:
	addi	sp,sp,-16
	sw	ra,12(sp)
	sw	s0,8(sp)
	sw	s1,4(sp)
	mv	s0,a0
	li	a5,1
	bgtu	a0,a5,.L20
.L18:
	mv	a0,s0
	lw	ra,12(sp)
	lw	s0,8(sp)
	lw	s1,4(sp)
	addi	sp,sp,16
	jr	ra
.L20:
	addi	a0,a0,-1
	call	fibonacci
	mv	s1,a0
	addi	a0,s0,-2
	call	fibonacci
	add	s0,s1,a0
	j	.L18
	.size	fibonacci, .-fibonacci
	.align	2
	.globl	entry
	.type	entry, @function
entry:
	addi	sp,sp,-16
	sw	ra,12(sp)
	sw	s0,8(sp)
	sw	s1,4(sp)
	sw	s2,0(sp)
	mv	s2,a0
	li	a0,11
	remu	a0,s2,a0
	call	fibonacci
	beq	s2,zero,.L21
	li	s1,0
.L23:
	slli	a5,a0,5
	sub	s0,a5,a0
	mv	a0,s1
	call	choose
	add	a0,s0,a0
	addi	s1,s1,1
	bne	s2,s1,.L23
.L21:
	lw	ra,12(sp)
	lw	s0,8(sp)
	lw	s1,4(sp)
	lw	s2,0(sp)
	addi	sp,sp,16
	jr	ra
	.size	entry, .-entry
	.globl	operations
	.globl	history
	.globl	table
	.globl	names
	.section	.rodata.str1.4,"aMS",@progbits,1
	.align	2
.LC0:
	.string	"zero"
	.align	2
.LC1:
	.string	"one"
	.align	2
.LC2:
	.string	"two"
	.data
	.align	2
	.type	table, @object
	.size	table, 32
table:
	.word	3
	.word	1
	.word	4
	.word	1
	.word	5
	.word	9
	.word	2
	.word	6
	.bss
	.align	2
	.set	.LANCHOR0,. + 0
	.type	small, @object
	.size	small, 2
small:
	.zero	2
	.zero	2
	.type	history, @object
	.size	history, 160
history:
	.zero	160
	.section	.rodata
	.align	2
	.set	.LANCHOR1,. + 0
	.type	greeting, @object
	.size	greeting, 7
greeting:
	.string	"h\"i\n#;"
	.section	.data.rel.local,"aw"
	.align	2
	.type	operations, @object
	.size	operations, 8
operations:
	.word	twice
	.word	square
	.type	names, @object
	.size	names, 12
names:
	.word	.LC0
	.word	.LC1
	.word	.LC2
