    .text
    .globl main

    .type main, @function
main:
    mulhsu a2, a5, a2
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
