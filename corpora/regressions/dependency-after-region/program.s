    .text
    .globl main

    .type main, @function
main:
    tlo.bne tp, zero, 0:1:2:3
    andi tp, zero, 0
    add tp, zero, gp
    add tp, zero, gp
    nop
    lb zero, 44(tp)
    lb t3, 44(tp)
    andi a2, t3, 0
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
