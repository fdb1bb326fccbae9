    .text
    .globl main

    .type main, @function
main:
    sb zero, 0(s5)
    sb zero, 0(gp)
    sw zero, 0(gp)
    sb zero, 0(gp)
.L9:
    sb s8, 0(gp)
    addi a3, a3, -1
    bne a3, zero, .L9
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
