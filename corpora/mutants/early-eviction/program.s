    .text
    .globl main

    .type main, @function
main:
    addi s3, zero, 81
.L1:
    mul t6, t5, s3
    andi t6, t6, 1024
    beq t6, zero, .L2
    addi a3, zero, 4
.L3:
    addi a3, a3, -1
    bne a3, zero, .L3
.L2:
    add t6, gp, s3
    lbu s5, 1(t6)
    nop
    nop
    nop
    nop
    nop
    add t6, gp, s5
    lbu t4, 0(t6)
    add t6, gp, s3
    lbu a4, 368(t6)
    nop
    mul t6, t6, s3
    mul t6, t6, s3
    andi t6, t6, 1
    bne t6, zero, .L5
    add t6, gp, a4
    lbu a4, 407(t6)
.L5:
    addi s3, s3, -1
    bne s3, zero, .L1
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
