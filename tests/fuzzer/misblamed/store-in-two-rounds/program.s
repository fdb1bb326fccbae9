    .attribute arch, "rv64ima_zba_zbb_zbc_zbkb_zbs_zicond_zicsr_zifencei_zknd_zkne_zknh"
    .text
    .globl main

    .type main, @function
main:
    c.sdsp ra, 8(sp)
    jal ra, function0
    lbu a6, 0(gp)
    c.ldsp ra, 8(sp)

    .type function0, @function
function0:
    andi t2, a6, 56
    c.add t2, gp
    sd a4, 16(t2)
    c.jr ra

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
