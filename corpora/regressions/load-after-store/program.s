    .text
    .globl main

    .type main, @function
main:
    add s1, a5, gp
    sh zero, 46(s1)
    lhu a5, 46(gp)
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
