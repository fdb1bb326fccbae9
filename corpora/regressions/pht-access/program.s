    .text
    .globl main

    .type main, @function
main:
    divu a4, zero, s4
    bltu a4, s6, .L9
    add s7, s7, gp
    lh a1, 0(s7)
.L9:
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
