    .attribute arch, "rv64ima_zba_zbb_zbc_zbkb_zbs_zicond_zicsr_zifencei_zknd_zkne_zknh"
    .text
    .globl actor.owner.supervisor

    .type actor.owner.supervisor, @function
actor.owner.supervisor:
    lui t5, 0xc0
    csrrs zero, sstatus, t5
    lbu s8, 0(t6)
    csrrc zero, sstatus, t5
    lb s10, 0(t6)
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
    .zero 24
    .word owner.data+201
    .zero 4

    .data
    .balign 4096
    .size observer.data, 2176
observer.data:
    .zero 4096
    .size owner.data, 2176
owner.data:
    .zero 4096
