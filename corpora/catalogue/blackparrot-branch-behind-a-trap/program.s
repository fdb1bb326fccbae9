    .attribute arch, "rv64ima_zba_zbb_zbc_zbkb_zbs_zicond_zicsr_zifencei_zknd_zkne_zknh"
    .text
    .globl actor.owner.user

    .type actor.owner.user, @function
actor.owner.user:
    lui t0, %hi(observer.data)
    lw t1, 0(t0)
    bne a0, zero, .Ltmp3
    ret
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
.Ltmp3:
    ret
actor.observer.supervisor:
    ret
actor.observer.trap:
    addi a0, zero, 0
    ecall
    ret

    .data
    .balign 4096
    .size owner.data, 4096
owner.data:
    .zero 4096
    .size observer.data, 4096
observer.data:
    .zero 4096
