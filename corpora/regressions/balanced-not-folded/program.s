    .text
    .globl main

    .type main, @function
main:
    s.beq s3, zero, .L84
    j .L85
.L84:
    j .L85
.L85:
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
