    .text
    .globl main

    .type main, @function
main:
.L0:
    sw s6, 0(t4)
    addi t4, t4, 4
    addi t6, t6, -1
    bne t6, zero, .L0
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
