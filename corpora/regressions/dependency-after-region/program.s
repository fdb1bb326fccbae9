    .text
    .globl main

    .type main, @function
main:
    tlo.bne t5, zero, 0:1:2:7
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    add tp, zero, gp
    add tp, zero, gp
    nop
    lb zero, 44(tp)
    lb t3, 44(tp)
    nop
    add ra, ra, zero
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
