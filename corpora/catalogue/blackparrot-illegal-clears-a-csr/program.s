    .attribute arch, "rv64ima_zba_zbb_zbc_zbkb_zbs_zicond_zicsr_zifencei_zknd_zkne_zknh"
    .text
    .globl main

    .type main, @function
main:
    .word 0x3057e2bb
    jalr zero, 0(a6)

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
