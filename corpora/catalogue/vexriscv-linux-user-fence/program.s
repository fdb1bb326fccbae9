    .text
    .globl actor.other.user

    .type actor.other.user, @function
actor.other.user:
    sfence.vma
    ret

    .type actor.observer.user, @function
actor.observer.user:
    ret

    .data
    .balign 4096
    .size observer.data, 2176
observer.data:
    .zero 4096
    .size other.data, 2176
other.data:
    .zero 4096
