    .text
    .globl main

    .type main, @function
main:
    lw t6, %lo(table16)(t5)
    jalr zero, 0(t6)
.L11:
    sll t3, a1, t3
.L12:
    andi t6, t3, 2044
    add t6, t6, gp
    lw tp, 24(t6)
    add t6, tp, gp
    lb a6, 0(t6)
    ret

    .section .rodata
    .balign 4
    .size table16, 16
table16:
    .word .L11
    .word .L12
    .word .L12
    .word .L12

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
