    .text
    .globl actor.owner.supervisor

    .type actor.owner.supervisor, @function
actor.owner.supervisor:
    lui t5, 0xc0
    csrrs zero, sstatus, t5
    jalr ra, 0(t4)
    ecall
    ret

    .type actor.observer.user, @function
actor.observer.user:
    ret

    .data
    .balign 4096
    .size observer.data, 2176
observer.data:
    .zero 4096
    .size owner.data, 2176
owner.data:
    .zero 4096
