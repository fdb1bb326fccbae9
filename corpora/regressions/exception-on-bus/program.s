    .text
    .globl main

    .type main, @function
main:
    divu s8, s8, t1
    sh zero, 0(zero)
    lw s9, 24(gp)
    add t3, s9, gp
    lhu t0, 0(t3)
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
