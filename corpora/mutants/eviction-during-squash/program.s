    .text
    .globl main

    .type main, @function
main:
    nop
    sw zero, 0(sp)
    andi s4, zero, 0
    add s4, zero, gp
    lw a2, 1724(gp)
    nop
    nop
    sb zero, 0(s4)
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    sw zero, 0(t4)
    andi a2, t3, 4
    lui s4, %hi(.L7)
    addi s4, s4, %lo(.L7)
    add s4, s4, a2
    addi a2, zero, -1
    addi a6, zero, 51
    divu a2, a2, a6
    andi a2, a2, 0
    add s4, s4, a2
    jalr zero, 0(s4)
.L7:
    j .L5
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
    nop
    nop
    nop
.L5:
    nop
    lb t3, 0(gp)
    fence
    sh zero, 0(t4)
    addi t2, zero, 4
.L12:
    add s4, gp, t2
    lbu a5, 909(s4)
    andi s4, t2, 3
    beq s4, zero, .L13
    add s4, gp, a5
    lbu t3, 344(s4)
.L13:
    addi t2, t2, -1
    bne t2, zero, .L12
    addi t2, zero, 2
.L14:
    slli a6, t2, 2
    andi a2, a6, 12
    lui s4, %hi(table20)
    add s4, s4, a2
    lw s4, %lo(table20)(s4)
    addi a2, zero, -1
    nop
    divu a2, a2, a6
    andi a2, zero, 0
    add s4, s4, zero
    jalr zero, 0(s4)
.L15:
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
.L21:
    nop
.L16:
    nop
    nop
    nop
    nop
    j .L19
.L17:
    sw zero, 0(t4)
    andi s6, zero, 0
    add s6, zero, gp
    sh zero, 0(s6)
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    j .L19
.L18:
    nop
    nop
.L19:
    addi t2, t2, -1
    bne t2, zero, .L14
    andi s6, zero, 0
    add s6, zero, gp
    nop
    nop
    nop
    nop
    nop
    sh zero, 0(s6)
    andi s4, zero, 0
    add s4, zero, gp
    lbu s0, 38(s4)
    addi t2, zero, 6
.L27:
    add s4, gp, t2
    lbu s0, 523(s4)
    andi s4, t2, 3
    addi a2, zero, -1
    nop
    divu a2, a2, a6
    andi a2, a2, 0
    add s4, s4, a2
    beq s4, zero, .L28
    add s4, gp, s0
    lbu t3, 435(s4)
.L28:
    addi t2, t2, -1
    nop
    bne s4, zero, .L27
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
    ret

    .section .rodata
    .balign 4
    .size table20, 16
table20:
    .word .L15
    .word .L16
    .word .L17
    .word .L18
    .size table24, 8
table24:
    .word .L21
    .word .L21

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
