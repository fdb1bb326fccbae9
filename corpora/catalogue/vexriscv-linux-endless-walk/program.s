    .text
    .globl actor.observer.supervisor

    .type actor.observer.supervisor, @function
actor.observer.supervisor:
    lh a4, 0(t6)
    ret

    .section .rodata
    .balign 4
    .size observer.pages, 32
observer.pages:
    .zero 20
    .word observer.data+193
    .zero 8

    .data
    .balign 4096
    .size observer.data, 2176
observer.data:
    .zero 4096
