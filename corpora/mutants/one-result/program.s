    .text
    .globl main

    .type main, @function
main:
    sll s3, s8, zero
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
