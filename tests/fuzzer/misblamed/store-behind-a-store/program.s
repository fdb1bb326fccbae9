    .text
    .globl main

    .type main, @function
main:
    c.swsp ra, 12(sp)
    c.jal function0
    sb zero, 0(t2)
    add a5, a6, gp
    sh zero, 0(a5)
    c.lwsp ra, 12(sp)

    .type function0, @function
function0:
    c.jr ra

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
