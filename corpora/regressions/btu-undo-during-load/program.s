    .text
    .globl main

    .type main, @function
main:
    nop
    sw ra, 12(sp)
    jal ra, function0
    nop
    nop
    nop
    nop
    nop
    nop
.L2:
    addi s5, zero, 2
.L5:
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    beq s0, zero, .L8
    nop
    nop
.L8:
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    add s0, gp, zero
    lbu t1, 0(s0)
    nop
    lbu t1, 473(s0)
    andi s0, s5, 1
    bne s0, zero, .L10
    nop
    nop
.L10:
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    andi s0, s5, 2
    nop
    nop
    nop
    beq s0, zero, .L12
    add s0, gp, zero
    lbu t3, 831(s0)
.L12:
    add s0, gp, s5
    lbu a7, 575(s0)
    andi s0, s5, 2
    nop
    nop
    nop
    beq s0, zero, .L13
    nop
    nop
.L13:
    add s0, gp, zero
    nop
    nop
    nop
    nop
    lbu s8, 406(s0)
    nop
    lbu a1, 552(s0)
    andi s0, s5, 2
    beq s0, zero, .L16
    nop
.L16:
    nop
    nop
    andi s0, s5, 1
    nop
    nop
    nop
    nop
    nop
    bne s0, zero, .L17
    add s0, gp, zero
    lbu a4, 991(s0)
.L17:
    nop
    nop
    andi s0, s5, 1
    beq s0, zero, .L18
    nop
    nop
.L18:
    nop
    nop
    nop
    nop
    nop
    bne s0, zero, .L19
    add s0, gp, zero
    lbu t0, 790(s0)
.L19:
    nop
    nop
    andi s0, s5, 2
    beq s0, zero, .L20
    nop
    nop
.L20:
    nop
    nop
    nop
    addi a6, zero, -1
    addi s6, zero, 1
    divu a6, a6, s6
    nop
    nop
    beq s0, zero, .L21
    nop
    nop
.L21:
    add s0, gp, s5
    lbu t3, 729(s0)
    andi s0, s5, 1
    nop
    nop
    nop
    andi a6, a6, 0
    add s0, s0, a6
    bne s0, zero, .L22
    add s0, gp, t3
    lbu t3, 0(s0)
.L22:
    andi s0, s5, 1
    bne s0, zero, .L24
    nop
.L24:
    addi s5, s5, -1
    bne s5, zero, .L5
    lw ra, 12(sp)
    ret

    .type function1, @function
function1:
    addi a6, zero, -1
    addi s6, zero, 55
    divu a6, a6, s6
    andi a6, a6, 0
    add t4, zero, a6
    nop
    nop
    add t4, t4, zero
    ret

    .type function0, @function
function0:
    addi sp, sp, -16
    jal ra, function1
    lui s0, %hi(function1)
    addi s0, s0, %lo(function1)
    jalr ra, 0(s0)
    addi sp, sp, 16
    divu a6, t6, s6
    lui ra, %hi(.L2)
    addi ra, ra, %lo(.L2)
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
