    .attribute arch, "rv64ima_zba_zbb_zbc_zbkb_zbs_zicond_zicsr_zifencei_zknd_zkne_zknh"
    .text
    .globl actor.owner.machine

    .type actor.owner.machine, @function
actor.owner.machine:
    csrrci zero, mstatus, 8
    lui t5, 0x20
    csrrs zero, mstatus, t5
    sw zero, 0(t6)
    ret

    .type actor.observer.user, @function
actor.observer.user:
    ret

    .section .rodata
    .balign 4
    .size owner.pages, 32
owner.pages:
    .word owner.data+199
    .zero 28
    .size observer.pages, 32
observer.pages:
    .zero 32

    .data
    .balign 4096
    .size observer.data, 2176
observer.data:
    .zero 4096
    .size owner.data, 2176
owner.data:
    .zero 4096
