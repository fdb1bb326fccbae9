    .text
    .globl actor.observer.user

    .type actor.observer.user, @function
actor.observer.user:
    amoor.w s4, zero, (zero)
    ret

    .data
    .balign 4096
    .size observer.data, 2176
observer.data:
    .zero 4096
