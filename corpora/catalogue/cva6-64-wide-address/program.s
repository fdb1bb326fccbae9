    .attribute arch, "rv64ima_zba_zbb_zbc_zbkb_zbs_zicond_zicsr_zifencei_zknd_zkne_zknh"
    .text
    .globl actor.observer.user

    .type actor.observer.user, @function
actor.observer.user:
    lbu zero, 0(t5)
    c.jr ra

    .section .rodata
    .balign 4
    .zero 32
    .size observer.pages, 32
observer.pages:
    .zero 32

    .data
    .balign 4096
    .size observer.data, 2176
observer.data:
    .zero 8192
