    .text
    .globl actor.owner.user

    .type actor.owner.user, @function
actor.owner.user:
    sh zero, 0(t6)
    ret

    .type actor.observer.user, @function
actor.observer.user:
    ret

    .section .rodata
    .balign 4
    .size observer.pages, 32
observer.pages:
    .zero 32
    .size owner.pages, 32
owner.pages:
    .zero 12
    .word observer.data+151
    .zero 16

    .data
    .balign 4096
    .size observer.data, 2176
observer.data:
    .zero 4096
    .size owner.data, 2176
owner.data:
    .zero 4096
