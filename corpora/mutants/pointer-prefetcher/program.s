    .text
    .globl main

    .type main, @function
main:
    lw s1, 476(gp)
    andi s1, s1, 0
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
