	.file	"features.c"
	.option nopic
	.attribute arch, "rv32i2p1_m2p0"
	.attribute unaligned_access, 0
	.attribute stack_align, 16
	.text
	.align	2
	.type	twice, @function
twice:
	.LA0: auipc	a5,%pcrel_hi(small)
	lh	a5,%pcrel_lo(.LA0)(a5)
	.LA1: auipc	a4,%pcrel_hi(small)
	slli	a0,a0,1
	addi	a3,a5,1
	sh	a3,%pcrel_lo(.LA1)(a4)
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
	.LA2: auipc	a4,%pcrel_hi(.L6)
	addi	a4,a4,%pcrel_lo(.LA2)
	slli	a5,a5,2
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
	li	a4,7
	divu	a0,a0,a4
	.LA4: auipc	a5,%pcrel_hi(.LANCHOR0)
	addi	a5,a5,%pcrel_lo(.LA4)
	andi	a0,a0,7
	slli	a0,a0,2
	add	a5,a5,a0
	lw	a0,0(a5)
	ret
.L10:
	li	a5,40
	remu	a0,a0,a5
	.LA5: auipc	a5,%pcrel_hi(.LANCHOR1)
	addi	a5,a5,%pcrel_lo(.LA5)
	slli	a0,a0,2
	add	a5,a5,a0
	lw	a0,0(a5)
	addi	a0,a0,5
	sw	a0,0(a5)
	ret
.L9:
	li	a4,6
	remu	a0,a0,a4
	.LA7: auipc	a5,%pcrel_hi(greeting)
	addi	a5,a5,%pcrel_lo(.LA7)
	add	a5,a5,a0
	lbu	a0,0(a5)
	ret
.L8:
	li	a4,3
	remu	a0,a0,a4
	.LA8: auipc	a5,%pcrel_hi(.LANCHOR0)
	addi	a5,a5,%pcrel_lo(.LA8)
	slli	a0,a0,2
	add	a5,a5,a0
	lw	a5,32(a5)
	lbu	a0,1(a5)
	ret
.L7:
	tail	twice
.L5:
	andi	a4,a0,1
	.LA9: auipc	a5,%pcrel_hi(operations)
	addi	a5,a5,%pcrel_lo(.LA9)
	slli	a4,a4,2
	add	a5,a5,a4
	lw	a5,0(a5)
	jr	a5
.L4:
	li	a5,-3
	div	a0,a0,a5
	ret
	.size	choose, .-choose
	.align	2
	.type	fibonacci, @function
fibonacci:
	addi	sp,sp,-32
	sw	s0,24(sp)
	sw	s1,20(sp)
	sw	s2,16(sp)
	sw	s3,12(sp)
	sw	ra,28(sp)
	mv	s0,a0
	mv	s1,a0
	li	s2,0
	li	s3,1
.L15:
	bleu	s1,s3,.L14
	addi	a0,s1,-1
	call	fibonacci
	addi	s1,s1,-2
	add	s2,s2,a0
	j	.L15
.L14:
	srli	a5,s0,1
	li	a4,-2
	mul	a5,a5,a4
	lw	ra,28(sp)
	lw	s1,20(sp)
	lw	s3,12(sp)
	add	a0,a5,s0
	lw	s0,24(sp)
	add	a0,a0,s2
	lw	s2,16(sp)
	addi	sp,sp,32
	jr	ra
	.size	fibonacci, .-fibonacci
	.align	2
	.globl	entry
	.type	entry, @function
entry:
	addi	sp,sp,-32
	sw	s1,20(sp)
	mv	s1,a0
	li	a0,11
	remu	a0,s1,a0
	sw	s2,16(sp)
	sw	s3,12(sp)
	sw	ra,28(sp)
	sw	s0,24(sp)
	li	s2,0
	li	s3,31
	call	fibonacci
.L18:
	bne	s2,s1,.L19
	lw	ra,28(sp)
	lw	s0,24(sp)
	lw	s1,20(sp)
	lw	s2,16(sp)
	lw	s3,12(sp)
	addi	sp,sp,32
	jr	ra
.L19:
	mul	s0,a0,s3
	mv	a0,s2
	call	choose
	addi	s2,s2,1
	add	a0,s0,a0
	j	.L18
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
	.set	.LANCHOR0,. + 0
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
	.type	names, @object
	.size	names, 12
names:
	.word	.LC0
	.word	.LC1
	.word	.LC2
	.bss
	.align	2
	.set	.LANCHOR1,. + 0
	.type	history, @object
	.size	history, 160
history:
	.zero	160
	.section	.sbss,"aw",@nobits
	.align	1
	.type	small, @object
	.size	small, 2
small:
	.zero	2
	.section	.sdata,"aw"
	.align	2
	.type	operations, @object
	.size	operations, 8
operations:
	.word	twice
	.word	square
	.section	.srodata,"a"
	.align	2
	.type	greeting, @object
	.size	greeting, 7
greeting:
	.string	"h\"i\n#;"
