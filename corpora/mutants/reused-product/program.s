    .text
    .globl main

    .type main, @function
main:
    sll s4, s3, s11
    mul s11, s4, s3
    fence
    mul s4, s11, s3
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
