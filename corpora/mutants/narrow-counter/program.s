    .text
    .globl main

    .type main, @function
main:
    addi s10, zero, 262
.L19:
    add a7, gp, s10
    lbu s1, 283(a7)
    bne s1, zero, .L20
    addi s9, zero, 0
.L20:
    addi s10, s10, -1
    divu a5, t6, s4
    andi a5, a5, 0
    add a7, s10, a5
    bne a7, zero, .L19
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
