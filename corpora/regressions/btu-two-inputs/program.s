    .text
    .globl main

    .type main, @function
main:
    divu t2, zero, t4
    blt t2, zero, .L0
    lhu s4, 0(a0)
.L0:
    blt s4, zero, .L4
    lw s4, 0(gp)
.L4:
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
