    .text
    .globl main

    .type main, @function
main:
    sw ra, 12(sp)
    sh tp, 32(s0)
    jalr ra, 0(t6)
    nop
    lui a7, %hi(table33)
    nop
    lw a7, %lo(table33)(a7)
    nop
    nop
    nop
    jalr ra, 0(a7)

    .type function1, @function
function1:

    .type function0, @function
function0:
    lw ra, 12(sp)
    addi sp, sp, 16

    .type function3, @function
function3:

    .type function10, @function
function10:

    .type function12, @function
function12:

    .type function15, @function
function15:
    ret

    .type function14, @function
function14:
    addi sp, sp, -16
    sw ra, 12(sp)
    andi a1, a2, 4
    lui a7, %hi(table16)
    add a7, a7, a1
    lw a7, %lo(table16)(a7)
    jalr ra, 0(a7)

    .type function13, @function
function13:

    .type function24, @function
function24:
    addi sp, sp, -16
    sw ra, 12(sp)
    jal ra, function14
    lb a2, 32(gp)
    lw ra, 12(sp)

    .type function26, @function
function26:

    .type function30, @function
function30:
    ret

    .section .rodata
    .balign 4
    .size table5, 8
table5:
    .word function0
    .word function3
    .size table11, 8
table11:
    .word function1
    .word function10
    .size table16, 8
table16:
    .word function0
    .word function15
    .size table17, 8
table17:
    .word function13
    .word function0
    .size table25, 8
table25:
    .word function12
    .word function24
    .size table33, 8
table33:
    .word function26
    .word function30

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
