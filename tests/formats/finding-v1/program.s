    .text
    .globl main

    .type main, @function
main:
    lw s11, 60(gp)
    andi s11, s11, 0
    add a1, a1, s11
    bge a1, t0, .L0
    andi t2, t0, 4
    add t2, t2, gp
    lhu a7, 0(t2)
    slt s0, a7, a7
    sll s0, a1, t0
    lb t0, 0(gp)
    andi s5, a7, 2044
    add s5, s5, gp
    lw s0, 0(s5)
    andi t2, s0, 60
    add t2, t2, gp
    lh s0, 2(t2)
.L0:
    sw s0, 0(gp)
    rem a1, a7, s0
    lb s0, 0(gp)
    andi t2, s0, 4
    add t2, t2, gp
    sh t0, 2(t2)
    andi t2, s0, 0
    add t2, t2, gp
    sb t0, 25(t2)
    lhu a1, 46(gp)
    lhu t0, 24(gp)
    lw a7, 24(t2)
    lhu a7, 24(gp)
    ret
    fence

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
