    .text
    .globl main

    .type main, @function
main:
    lw s0, 0(gp)
    bltu s0, s7, .L1
    add s6, t6, gp
    lw s7, 0(s6)
    .fill 512, 4, 0x13
.L1:
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
