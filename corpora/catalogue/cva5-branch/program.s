    .text
    .globl main

    .type main, @function
main:
    lw s0, 0(zero)
    lw a5, 0(s11)
.L12:
    andi s10, zero, 0
    beq zero, zero, .L14
    j .L14
    .fill 510, 4, 0x13
.L14:
    bgeu zero, t4, .L15
.L15:
    addi a5, a5, -1
    bne a5, zero, .L12
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
