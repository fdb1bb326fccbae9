    .text
    .globl actor.observer.supervisor

    .type actor.observer.supervisor, @function
actor.observer.supervisor:
    lui t5, 0xc0
    csrrs zero, sstatus, t5
    lbu s5, 0(t6)
    csrrc zero, sstatus, t5
    lw t0, 0(t6)
    c.jr ra

    .section .rodata
    .balign 4
    .size observer.pages, 32
observer.pages:
    .zero 8
    .word observer.data+201
    .zero 20

    .data
    .balign 4096
    .size observer.data, 2176
observer.data:
    .zero 4096
