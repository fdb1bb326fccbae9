    .text
    .globl actor.owner.machine

    .type actor.owner.machine, @function
actor.owner.machine:
    csrrci zero, mstatus, 8
    lui t5, 0x20
    csrrs zero, mstatus, t5
    lw s3, 0(t4)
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
