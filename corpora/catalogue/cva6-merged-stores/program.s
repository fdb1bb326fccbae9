    .text
    .globl main

    .type main, @function
main:
    sb zero, 0(t6)
    add a1, t6, a0
    sb zero, 0(a1)
    ret

    .data
    .balign 64
    .size words, 64
words:
    .zero 64
