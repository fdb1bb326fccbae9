    .text
    .globl main

    .type main, @function
main:
    c.add a7, gp
    sb zero, 63(a7)
    lw tp, 60(gp)
    c.jr ra

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
