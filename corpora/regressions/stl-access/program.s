    .text
    .globl main

    .type main, @function
main:
    divu s10, t6, t5
    sb zero, 9(s10)
    lbu a7, 9(gp)
    andi s10, a7, 2044
    add s10, s10, gp
    lhu a1, 0(s10)
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
