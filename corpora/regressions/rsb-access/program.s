    .text
    .globl main

    .type main, @function
main:
    sw ra, 12(sp)
    jal ra, function12
    and s1, s1, a5
.L11:
    andi a0, s1, 2046
    add a0, a0, gp
    lh s4, 0(a0)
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
