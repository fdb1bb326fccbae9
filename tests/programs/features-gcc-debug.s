	.file	"features.c"
	.option nopic
	.attribute arch, "rv32i2p1_m2p0"
	.attribute unaligned_access, 0
	.attribute stack_align, 16
	.text
.Ltext0:
	.cfi_sections	.debug_frame
	.file 0 "." "features.c"
	.align	2
	.type	twice, @function
twice:
.LFB0:
	.file 1 "features.c"
	.loc 1 10 51
	.cfi_startproc
	.loc 1 10 73
	lui	a4,%hi(small)
	lh	a5,%lo(small)(a4)
	.loc 1 10 62
	slli	a0,a0,1
	.loc 1 10 73
	addi	a3,a5,1
	sh	a3,%lo(small)(a4)
	.loc 1 10 77
	add	a0,a0,a5
	ret
	.cfi_endproc
.LFE0:
	.size	twice, .-twice
	.align	2
	.type	square, @function
square:
.LFB1:
	.loc 1 11 52
	.cfi_startproc
	.loc 1 11 68
	mul	a0,a0,a0
	ret
	.cfi_endproc
.LFE1:
	.size	square, .-square
	.align	2
	.type	choose, @function
choose:
.LFB2:
	.loc 1 14 52
	.cfi_startproc
	.loc 1 15 13
	li	a5,7
	remu	a5,a0,a5
	.loc 1 15 3
	li	a4,5
	bgtu	a5,a4,.L4
	lui	a4,%hi(.L6)
	slli	a5,a5,2
	addi	a4,a4,%lo(.L6)
	add	a5,a5,a4
	lw	a5,0(a5)
	jr	a5
	.section	.rodata
	.align	2
	.align	2
.L6:
	.word	.L11
	.word	.L10
	.word	.L9
	.word	.L8
	.word	.L7
	.word	.L5
	.text
.L11:
	.loc 1 16 28
	li	a5,7
	divu	a0,a0,a5
	.loc 1 16 25
	lui	a5,%hi(.LANCHOR0)
	addi	a5,a5,%lo(.LANCHOR0)
	.loc 1 16 32
	andi	a0,a0,7
	.loc 1 16 25
	slli	a0,a0,2
	add	a5,a5,a0
	lw	a0,0(a5)
	ret
.L10:
	.loc 1 17 30
	li	a5,40
	remu	a0,a0,a5
	.loc 1 17 27
	lui	a5,%hi(.LANCHOR1)
	addi	a5,a5,%lo(.LANCHOR1)
	slli	a0,a0,2
	add	a5,a5,a0
	.loc 1 17 36
	lw	a0,0(a5)
	addi	a0,a0,5
	sw	a0,0(a5)
	ret
.L9:
	.loc 1 18 31
	li	a4,6
	remu	a0,a0,a4
	.loc 1 18 28
	lui	a5,%hi(greeting)
	addi	a5,a5,%lo(greeting)
	add	a5,a5,a0
	lbu	a0,0(a5)
	ret
.L8:
	.loc 1 19 28
	li	a5,3
	remu	a0,a0,a5
	.loc 1 19 25
	lui	a5,%hi(.LANCHOR0)
	addi	a5,a5,%lo(.LANCHOR0)
	slli	a0,a0,2
	add	a5,a5,a0
	.loc 1 19 32
	lw	a5,32(a5)
	lbu	a0,1(a5)
	ret
.L7:
	.loc 1 20 20
	tail	twice
.L5:
	.loc 1 21 33
	andi	a4,a0,1
	.loc 1 21 30
	lui	a5,%hi(operations)
	slli	a4,a4,2
	addi	a5,a5,%lo(operations)
	add	a5,a5,a4
	lw	a5,0(a5)
	.loc 1 21 20
	jr	a5
.L4:
	.loc 1 22 28
	li	a5,-3
	div	a0,a0,a5
	.loc 1 24 1
	ret
	.cfi_endproc
.LFE2:
	.size	choose, .-choose
	.align	2
	.type	fibonacci, @function
fibonacci:
.LFB3:
	.loc 1 26 29
	.cfi_startproc
	addi	sp,sp,-32
	.cfi_def_cfa_offset 32
	sw	s0,24(sp)
	sw	s1,20(sp)
	sw	s2,16(sp)
	sw	s3,12(sp)
	sw	ra,28(sp)
	.cfi_offset 8, -8
	.cfi_offset 9, -12
	.cfi_offset 18, -16
	.cfi_offset 19, -20
	.cfi_offset 1, -4
	.loc 1 26 29
	mv	s0,a0
	mv	s1,a0
	li	s2,0
	.loc 1 26 48
	li	s3,1
.L15:
	bleu	s1,s3,.L14
	.loc 1 26 50 discriminator 1
	addi	a0,s1,-1
	call	fibonacci
	.loc 1 26 69 discriminator 1
	addi	s1,s1,-2
	add	s2,s2,a0
	j	.L15
.L14:
	srli	a5,s0,1
	li	a4,-2
	mul	a5,a5,a4
	.loc 1 26 87 discriminator 4
	lw	ra,28(sp)
	.cfi_restore 1
	lw	s1,20(sp)
	.cfi_restore 9
	lw	s3,12(sp)
	.cfi_restore 19
	.loc 1 26 48 discriminator 4
	add	a0,a5,s0
	.loc 1 26 87 discriminator 4
	lw	s0,24(sp)
	.cfi_restore 8
	add	a0,a0,s2
	lw	s2,16(sp)
	.cfi_restore 18
	addi	sp,sp,32
	.cfi_def_cfa_offset 0
	jr	ra
	.cfi_endproc
.LFE3:
	.size	fibonacci, .-fibonacci
	.align	2
	.globl	entry
	.type	entry, @function
entry:
.LFB4:
	.loc 1 28 22
	.cfi_startproc
	addi	sp,sp,-32
	.cfi_def_cfa_offset 32
	sw	s1,20(sp)
	.cfi_offset 9, -12
	mv	s1,a0
	.loc 1 29 13
	li	a0,11
	remu	a0,s1,a0
	.loc 1 28 22
	sw	s2,16(sp)
	sw	s3,12(sp)
	sw	ra,28(sp)
	sw	s0,24(sp)
	.cfi_offset 18, -16
	.cfi_offset 19, -20
	.cfi_offset 1, -4
	.cfi_offset 8, -8
.LBB2:
	.loc 1 30 12
	li	s2,0
	.loc 1 30 45
	li	s3,31
.LBE2:
	.loc 1 29 13
	call	fibonacci
.L18:
.LBB3:
	.loc 1 30 21 discriminator 1
	bne	s2,s1,.L19
.LBE3:
	.loc 1 32 1
	lw	ra,28(sp)
	.cfi_remember_state
	.cfi_restore 1
	lw	s0,24(sp)
	.cfi_restore 8
	lw	s1,20(sp)
	.cfi_restore 9
	lw	s2,16(sp)
	.cfi_restore 18
	lw	s3,12(sp)
	.cfi_restore 19
	addi	sp,sp,32
	.cfi_def_cfa_offset 0
	jr	ra
.L19:
	.cfi_restore_state
.LBB4:
	.loc 1 30 45 discriminator 3
	mul	s0,a0,s3
	.loc 1 30 52 discriminator 3
	mv	a0,s2
	call	choose
	.loc 1 30 31 discriminator 3
	addi	s2,s2,1
	.loc 1 30 39 discriminator 3
	add	a0,s0,a0
	j	.L18
.LBE4:
	.cfi_endproc
.LFE4:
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
	.text
.Letext0:
	.section	.debug_info,"",@progbits
.Ldebug_info0:
	.4byte	0xad
	.2byte	0x5
	.byte	0x1
	.byte	0x4
	.4byte	.Ldebug_abbrev0
	.byte	0x3
	.4byte	.LASF9
	.byte	0x1d
	.4byte	.LASF0
	.4byte	.LASF1
	.4byte	.Ltext0
	.4byte	.Letext0-.Ltext0
	.4byte	.Ldebug_line0
	.byte	0x1
	.4byte	.LASF2
	.byte	0x5
	.byte	0xd
	.byte	0x5
	.byte	0x3
	.4byte	names
	.byte	0x1
	.4byte	.LASF3
	.byte	0x6
	.byte	0x5
	.byte	0x5
	.byte	0x3
	.4byte	table
	.byte	0x1
	.4byte	.LASF4
	.byte	0x7
	.byte	0x5
	.byte	0x5
	.byte	0x3
	.4byte	history
	.byte	0x1
	.4byte	.LASF5
	.byte	0xc
	.byte	0x10
	.byte	0x5
	.byte	0x3
	.4byte	operations
	.byte	0x4
	.4byte	.LASF10
	.byte	0x1
	.byte	0x1c
	.byte	0x5
	.4byte	.LFB4
	.4byte	.LFE4-.LFB4
	.byte	0x1
	.byte	0x9c
	.byte	0x5
	.4byte	.LASF6
	.byte	0x1
	.byte	0x1a
	.byte	0xc
	.4byte	.LFB3
	.4byte	.LFE3-.LFB3
	.byte	0x1
	.byte	0x9c
	.byte	0x6
	.4byte	.LASF11
	.byte	0x1
	.byte	0xe
	.byte	0x26
	.4byte	.LFB2
	.4byte	.LFE2-.LFB2
	.byte	0x1
	.byte	0x9c
	.byte	0x2
	.4byte	.LASF7
	.byte	0xb
	.4byte	.LFB1
	.4byte	.LFE1-.LFB1
	.byte	0x1
	.byte	0x9c
	.byte	0x2
	.4byte	.LASF8
	.byte	0xa
	.4byte	.LFB0
	.4byte	.LFE0-.LFB0
	.byte	0x1
	.byte	0x9c
	.byte	0
	.section	.debug_abbrev,"",@progbits
.Ldebug_abbrev0:
	.byte	0x1
	.byte	0x34
	.byte	0
	.byte	0x3
	.byte	0xe
	.byte	0x3a
	.byte	0x21
	.byte	0x1
	.byte	0x3b
	.byte	0xb
	.byte	0x39
	.byte	0xb
	.byte	0x3f
	.byte	0x19
	.byte	0x2
	.byte	0x18
	.byte	0
	.byte	0
	.byte	0x2
	.byte	0x2e
	.byte	0
	.byte	0x3
	.byte	0xe
	.byte	0x3a
	.byte	0x21
	.byte	0x1
	.byte	0x3b
	.byte	0xb
	.byte	0x39
	.byte	0x21
	.byte	0x26
	.byte	0x11
	.byte	0x1
	.byte	0x12
	.byte	0x6
	.byte	0x40
	.byte	0x18
	.byte	0x7a
	.byte	0x19
	.byte	0
	.byte	0
	.byte	0x3
	.byte	0x11
	.byte	0x1
	.byte	0x25
	.byte	0xe
	.byte	0x13
	.byte	0xb
	.byte	0x3
	.byte	0x1f
	.byte	0x1b
	.byte	0x1f
	.byte	0x11
	.byte	0x1
	.byte	0x12
	.byte	0x6
	.byte	0x10
	.byte	0x17
	.byte	0
	.byte	0
	.byte	0x4
	.byte	0x2e
	.byte	0
	.byte	0x3f
	.byte	0x19
	.byte	0x3
	.byte	0xe
	.byte	0x3a
	.byte	0xb
	.byte	0x3b
	.byte	0xb
	.byte	0x39
	.byte	0xb
	.byte	0x11
	.byte	0x1
	.byte	0x12
	.byte	0x6
	.byte	0x40
	.byte	0x18
	.byte	0x7c
	.byte	0x19
	.byte	0
	.byte	0
	.byte	0x5
	.byte	0x2e
	.byte	0
	.byte	0x3
	.byte	0xe
	.byte	0x3a
	.byte	0xb
	.byte	0x3b
	.byte	0xb
	.byte	0x39
	.byte	0xb
	.byte	0x11
	.byte	0x1
	.byte	0x12
	.byte	0x6
	.byte	0x40
	.byte	0x18
	.byte	0x7c
	.byte	0x19
	.byte	0
	.byte	0
	.byte	0x6
	.byte	0x2e
	.byte	0
	.byte	0x3
	.byte	0xe
	.byte	0x3a
	.byte	0xb
	.byte	0x3b
	.byte	0xb
	.byte	0x39
	.byte	0xb
	.byte	0x11
	.byte	0x1
	.byte	0x12
	.byte	0x6
	.byte	0x40
	.byte	0x18
	.byte	0
	.byte	0
	.byte	0
	.section	.debug_aranges,"",@progbits
	.4byte	0x1c
	.2byte	0x2
	.4byte	.Ldebug_info0
	.byte	0x4
	.byte	0
	.2byte	0
	.2byte	0
	.4byte	.Ltext0
	.4byte	.Letext0-.Ltext0
	.4byte	0
	.4byte	0
	.section	.debug_line,"",@progbits
.Ldebug_line0:
	.section	.debug_str,"MS",@progbits,1
.LASF2:
	.string	"names"
.LASF5:
	.string	"operations"
.LASF11:
	.string	"choose"
.LASF4:
	.string	"history"
.LASF6:
	.string	"fibonacci"
.LASF8:
	.string	"twice"
.LASF7:
	.string	"square"
.LASF3:
	.string	"table"
.LASF9:
	.string	"GNU C17 12.2.0 -mabi=ilp32 -misa-spec=20191213 -march=rv32im -g1 -Os -ffreestanding -fno-ident"
.LASF10:
	.string	"entry"
	.section	.debug_line_str,"MS",@progbits,1
.LASF0:
	.string	"features.c"
.LASF1:
	.string	"."
