    .text
    .globl main

    .type main, @function
main:
    lw a6, %lo(table5)(t6)
    jalr zero, 0(a6)
.L0:
.L1:
.L2:
    lbu a5, 0(gp)
.L3:
    lw a3, 0(gp)
    bgeu a5, tp, .L6
.L7:
    lb a5, 0(a2)
    sw zero, 0(a0)
    addi a7, a7, -1
    bne a7, zero, .L7
.L6:
.L12:
.L13:
    ret

    .section .rodata
    .balign 4
    .size table5, 16
table5:
    .word .L0
    .word .L1
    .word .L2
    .word .L3
    .size table15, 8
table15:
    .word .L12
    .word .L13

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
