    .text
    .globl main

    .type main, @function
main:
    divu a0, t5, t4
    sb a4, 61(a0)
    lb t1, 61(t0)
    sra a2, s9, t1
    andi a0, a2, 1
    add a0, a0, gp
    lh a6, 0(a0)
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
