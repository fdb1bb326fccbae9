    .text
    .globl main

    .type main, @function
main:
    sw zero, 0(sp)
    lw s0, 0(gp)
    andi s0, s0, 0
    .word 0xffffffff
    andi s0, a2, 4
    lui s10, %hi(table5)
    add s10, s10, s0
    lw s10, %lo(table5)(s10)
    jalr ra, 0(s10)

    .type function2, @function
function2:
    sh zero, 0(zero)

    .type function3, @function
function3:
    ret

    .section .rodata
    .balign 4
    .size table5, 8
table5:
    .word function2
    .word function3
    .size table11, 8
table11:
    .word function3
    .word function3
    .size table30, 8
table30:
    .word function3
    .word function3

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
