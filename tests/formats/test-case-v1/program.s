    .text
    .globl main

    .type main, @function
main:
    addi sp, sp, -16
    sw ra, 12(sp)
    srl a0, s7, s4
    lui t1, %hi(function1)
    addi t1, t1, %lo(function1)
    lw a5, 1052(gp)
    andi a5, a5, 0
    add t1, t1, a5
    jalr ra, 0(t1)
    lhu s7, 4(gp)
.L0:
    lw ra, 12(sp)
    addi sp, sp, 16
    ret
    fence

    .type function1, @function
function1:
    lh s7, 0(gp)
    lui ra, %hi(.L0)
    addi ra, ra, %lo(.L0)
.L2:
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
