	.file	"features.c"
	.option nopic
	.attribute arch, "rv32i2p1_m2p0"
	.attribute unaligned_access, 0
	.attribute stack_align, 16
	.text
	.align	2
	.type	twice, @function
twice:
	lui	a4,%hi(small)
	lh	a5,%lo(small)(a4)
	slli	a0,a0,1
	addi	a3,a5,1
	sh	a3,%lo(small)(a4)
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
	bgtu	a5,a4,.L5
	lui	a4,%hi(.L7)
	slli	a5,a5,2
	addi	a4,a4,%lo(.L7)
	add	a5,a5,a4
	lw	a5,0(a5)
	jr	a5
	.section	.rodata
	.align	2
	.align	2
.L7:
	.word	.L12
	.word	.L11
	.word	.L10
	.word	.L9
	.word	.L8
	.word	.L6
	.text
.L8:
	tail	twice
.L6:
	andi	a4,a0,1
	lui	a5,%hi(operations)
	slli	a4,a4,2
	addi	a5,a5,%lo(operations)
	add	a5,a5,a4
	lw	a5,0(a5)
	jr	a5
.L12:
	li	a5,7
	divu	a0,a0,a5
	lui	a5,%hi(.LANCHOR0)
	addi	a5,a5,%lo(.LANCHOR0)
	andi	a0,a0,7
	slli	a0,a0,2
	add	a5,a5,a0
	lw	a0,0(a5)
	ret
.L11:
	li	a5,40
	remu	a0,a0,a5
	lui	a5,%hi(.LANCHOR1)
	addi	a5,a5,%lo(.LANCHOR1)
	slli	a0,a0,2
	add	a5,a5,a0
	lw	a0,0(a5)
	addi	a0,a0,5
	sw	a0,0(a5)
	ret
.L10:
	li	a5,6
	remu	a0,a0,a5
	lui	a5,%hi(greeting)
	addi	a5,a5,%lo(greeting)
	add	a5,a5,a0
	lbu	a0,0(a5)
	ret
.L9:
	li	a5,3
	remu	a0,a0,a5
	lui	a5,%hi(.LANCHOR0)
	addi	a5,a5,%lo(.LANCHOR0)
	slli	a0,a0,2
	add	a5,a5,a0
	lw	a5,32(a5)
	lbu	a0,1(a5)
	ret
.L5:
	li	a5,-3
	div	a0,a0,a5
	ret
	.size	choose, .-choose
	.align	2
	.type	fibonacci, @function
fibonacci:
	addi	sp,sp,-128
	sw	s3,108(sp)
	sw	ra,124(sp)
	sw	s0,120(sp)
	sw	s1,116(sp)
	sw	s2,112(sp)
	sw	s4,104(sp)
	sw	s5,100(sp)
	sw	s6,96(sp)
	sw	s7,92(sp)
	sw	s8,88(sp)
	sw	s9,84(sp)
	sw	s10,80(sp)
	sw	s11,76(sp)
	li	a5,1
	mv	s3,a0
	bleu	a0,a5,.L15
	addi	a5,a0,-1
	andi	a4,a5,-2
	sub	s10,a0,a4
	mv	s5,a0
	li	s4,0
	li	s7,1
	mv	s6,a5
	beq	s5,s10,.L16
.L75:
	addi	s5,s5,-2
	andi	a5,s5,-2
	sub	s8,s6,a5
	li	s3,0
	mv	s9,s8
.L45:
	addi	s11,s6,-1
	beq	s6,s9,.L17
.L74:
	addi	s6,s6,-2
	andi	a5,s6,-2
	li	s2,0
	sub	s1,s11,a5
	mv	a3,s4
	mv	a5,s5
	mv	s0,s2
	mv	s5,s10
	mv	s8,s9
	mv	s10,s3
.L42:
	addi	s4,s11,-1
	beq	s11,s1,.L18
	addi	s11,s11,-2
	andi	a4,s11,-2
	sub	a1,s4,a4
	mv	a6,a3
	mv	a4,s8
	mv	a2,a5
	li	s9,0
	mv	a5,s5
	mv	s8,s10
	mv	s5,s11
	mv	a3,s1
	mv	s11,s6
.L39:
	addi	s3,s4,-1
	beq	s4,a1,.L19
	addi	s4,s4,-2
	andi	s10,s4,-2
	mv	t3,a6
	mv	t1,a5
	mv	a6,s11
	sub	s10,s3,s10
	mv	s11,s9
	li	s6,0
	mv	s9,s8
	mv	a7,s5
	mv	s2,s3
	mv	a5,s4
.L36:
	addi	s4,s2,-1
	beq	s2,s10,.L20
	addi	s2,s2,-2
	andi	s8,s2,-2
	sub	s8,s4,s8
	li	s5,0
	mv	t6,s8
.L33:
	addi	t5,s4,-1
	beq	s4,t6,.L21
	addi	t4,s4,-3
	addi	s4,s4,-2
	andi	a0,s4,-2
	sub	a0,t4,a0
	sw	a0,4(sp)
	li	s1,0
.L30:
	lw	a0,4(sp)
	addi	s3,t5,-1
	beq	a0,t4,.L22
	andi	a0,t4,-2
	sub	a0,s3,a0
	mv	t2,s10
	sw	a0,0(sp)
	mv	s10,s4
	li	s8,0
	mv	s4,s2
	mv	s2,s1
	mv	s1,s0
.L27:
	lw	a0,0(sp)
	addi	t0,s3,-1
	beq	s3,a0,.L23
	li	s0,0
.L24:
	addi	a0,t0,-1
	sw	a2,60(sp)
	sw	t4,56(sp)
	sw	t6,52(sp)
	sw	t2,48(sp)
	sw	a1,44(sp)
	sw	a3,40(sp)
	sw	a4,36(sp)
	sw	t1,32(sp)
	sw	a7,28(sp)
	sw	a6,24(sp)
	sw	a5,20(sp)
	sw	t5,16(sp)
	sw	t3,12(sp)
	sw	t0,8(sp)
	call	fibonacci
	lw	t0,8(sp)
	lw	t3,12(sp)
	lw	t5,16(sp)
	addi	t0,t0,-2
	lw	a5,20(sp)
	lw	a6,24(sp)
	lw	a7,28(sp)
	lw	t1,32(sp)
	lw	a4,36(sp)
	lw	a3,40(sp)
	lw	a1,44(sp)
	lw	t2,48(sp)
	lw	t6,52(sp)
	lw	t4,56(sp)
	lw	a2,60(sp)
	add	s0,s0,a0
	bgtu	t0,s7,.L24
	addi	a0,s3,-3
	andi	a0,a0,1
	add	a0,a0,s8
	addi	s3,s3,-2
	add	s8,a0,s0
	bgtu	s3,s7,.L27
	mv	s0,s1
	add	s8,s3,s8
	mv	s1,s2
	mv	s2,s4
	mv	s4,s10
	mv	s10,t2
.L26:
	addi	t5,t5,-2
	add	s1,s1,s8
	addi	t4,t4,-2
	bgtu	t5,s7,.L30
	add	s1,t5,s1
.L29:
	add	s5,s5,s1
	bgtu	s4,s7,.L33
	add	s5,s5,s4
.L32:
	add	s6,s6,s5
	bgtu	s2,s7,.L36
	mv	s8,s9
	mv	s4,a5
	mv	s9,s11
	mv	s5,a7
	mv	s11,a6
	mv	a5,t1
	mv	a6,t3
	add	s6,s6,s2
.L35:
	add	s9,s9,s6
	bgtu	s4,s7,.L39
	mv	s10,s8
	mv	s6,s11
	mv	s1,a3
	mv	s11,s5
	mv	s8,a4
	mv	s5,a5
	mv	a3,a6
	mv	a5,a2
	add	s9,s9,s4
.L38:
	add	s0,s0,s9
	bgtu	s11,s7,.L42
	mv	s3,s10
	add	s2,s0,s11
	mv	s10,s5
	mv	s4,a3
	mv	s9,s8
	mv	s5,a5
	add	s3,s3,s2
	bgtu	s6,s7,.L45
.L73:
	add	s3,s3,s6
	add	s4,s4,s3
	bgtu	s5,s7,.L72
.L65:
	add	s3,s5,s4
	j	.L15
.L21:
	add	s5,t5,s5
	j	.L32
.L22:
	add	s1,s3,s1
	j	.L29
.L23:
	mv	s0,s1
	add	s8,t0,s8
	mv	s1,s2
	mv	s2,s4
	mv	s4,s10
	mv	s10,t2
	j	.L26
.L20:
	mv	s1,s4
	mv	s8,s9
	mv	s4,a5
	mv	s9,s11
	mv	s5,a7
	mv	s11,a6
	mv	a5,t1
	mv	a6,t3
	add	s6,s1,s6
	j	.L35
.L19:
	mv	s10,s8
	mv	s6,s11
	mv	s1,a3
	mv	s11,s5
	mv	s8,a4
	mv	s5,a5
	mv	a3,a6
	mv	a5,a2
	add	s9,s3,s9
	j	.L38
.L18:
	mv	s2,s0
	mv	s0,s4
	mv	s3,s10
	add	s2,s0,s2
	mv	s10,s5
	mv	s4,a3
	mv	s9,s8
	mv	s5,a5
	add	s3,s3,s2
	bleu	s6,s7,.L73
	addi	s11,s6,-1
	bne	s6,s9,.L74
.L17:
	add	s3,s11,s3
	add	s4,s4,s3
	bleu	s5,s7,.L65
.L72:
	addi	a5,s5,-1
	mv	s6,a5
	bne	s5,s10,.L75
.L16:
	add	s3,a5,s4
.L15:
	lw	ra,124(sp)
	lw	s0,120(sp)
	lw	s1,116(sp)
	lw	s2,112(sp)
	lw	s4,104(sp)
	lw	s5,100(sp)
	lw	s6,96(sp)
	lw	s7,92(sp)
	lw	s8,88(sp)
	lw	s9,84(sp)
	lw	s10,80(sp)
	lw	s11,76(sp)
	mv	a0,s3
	lw	s3,108(sp)
	addi	sp,sp,128
	jr	ra
	.size	fibonacci, .-fibonacci
	.align	2
	.globl	entry
	.type	entry, @function
entry:
	addi	sp,sp,-32
	sw	s0,24(sp)
	li	s0,11
	remu	s0,a0,s0
	sw	s2,16(sp)
	sw	ra,28(sp)
	sw	s1,20(sp)
	sw	s3,12(sp)
	sw	s4,8(sp)
	li	a5,1
	mv	s2,a0
	bleu	s0,a5,.L77
	mv	s1,s0
	li	s3,0
	li	s4,1
.L78:
	addi	a0,s1,-1
	call	fibonacci
	addi	s1,s1,-2
	add	s3,s3,a0
	bgtu	s1,s4,.L78
	andi	s0,s0,1
	add	s0,s0,s3
.L79:
	li	s1,0
.L81:
	slli	a5,s0,5
	mv	a0,s1
	sub	s0,a5,s0
	addi	s1,s1,1
	call	choose
	add	s0,s0,a0
	bne	s2,s1,.L81
.L76:
	lw	ra,28(sp)
	mv	a0,s0
	lw	s0,24(sp)
	lw	s1,20(sp)
	lw	s2,16(sp)
	lw	s3,12(sp)
	lw	s4,8(sp)
	addi	sp,sp,32
	jr	ra
.L77:
	bne	a0,zero,.L79
	j	.L76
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
