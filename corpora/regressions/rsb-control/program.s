    .text
    .globl main

    .type main, @function
main:
    sw ra, 12(sp)
    jal ra, function12
    blt t2, zero, .L14
.L14:
    lw ra, 12(sp)
    ret

    .type function12, @function
function12:
    divu ra, t6, t5
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
