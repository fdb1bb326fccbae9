    .attribute arch, "rv64ima_zba_zbb_zbc_zbkb_zbs_zicond_zicsr_zifencei_zknd_zkne_zknh"
    .text
    .globl actor.observer.user

    .type actor.observer.user, @function
actor.observer.user:
    sfence.vma
    ret

    .data
    .balign 4096
    .size observer.data, 2176
observer.data:
    .zero 4096
