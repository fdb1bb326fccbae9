    .text
    .globl main

    .type main, @function
main:
.crypto_begin0:
.crypto_end0:
    divu s4, s4, s3
    bne s4, zero, .L6
    j .L5
.L5:
.crypto_begin1:
    add t6, t5, gp
    lw s4, 0(t6)
.L6:
.crypto_end1:
.crypto_begin2:
.crypto_end2:
.crypto_begin3:
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
