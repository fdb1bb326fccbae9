    .text
    .globl main

    .type main, @function
main:
    sw ra, 12(sp)
    jal ra, function12
.L14:
    divu a4, s3, s1
    andi s0, a4, 2016
    add s0, s0, gp
    lbu s1, 12(s0)
    lw s11, 1276(zero)
    add s6, zero, s11
    bne s6, zero, .L14
    lw ra, 12(sp)

    .type function12, @function
function12:
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
