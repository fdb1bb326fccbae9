    .text
    .globl main

    .type main, @function
main:
    sw zero, 0(a5)
    divu t3, zero, t3
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
