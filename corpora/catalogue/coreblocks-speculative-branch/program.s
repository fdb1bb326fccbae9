    .text
    .globl main

    .type main, @function
main:
    divu a5, zero, t6
    bltu a5, t6, .Lend
    bge zero, s2, .Lfar
.Lend:
    ret
    nop
    nop
    nop
    nop
.Lfar:
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
