    .text
    .globl main

    .type main, @function
main:
    lh t2, 0(gp)
    bltu t2, s7, .L0
    divu t2, a6, s7
.L0:
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
