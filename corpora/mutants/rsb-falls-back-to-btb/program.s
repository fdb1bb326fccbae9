    .text
    .globl main

    .type main, @function
main:
    jalr ra, 0(s11)
    nop
    blt zero, a0, .L32
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
    nop
.L32:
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
    lw t1, -60(gp)
    nop
    andi t3, zero, 0
    add t3, zero, gp
    sw t1, 0(t3)
    addi a0, t1, 0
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

    .type function5, @function
function5:

    .type function2, @function
function2:
    auipc zero, 0x0
    nop
    nop
    lw t3, %lo(table11)(t3)
    lw t4, -128(gp)
    add t3, t3, t4
    nop
    jalr ra, 0(t3)

    .type function13, @function
function13:
    auipc zero, 0x0
    ret

    .section .rodata
    .balign 4
    .size table11, 4
table11:
    .word function5
    .size table18, 8
table18:
    .word function2
    .word function13

    .data
    .balign 512
    .size skew, 32
skew:
    .zero 32
    .size array, 32
array:
    .zero 32
    .size secret, 64
secret:
    .zero 64
    .size sandbox, 2112
sandbox:
    .zero 2112
    .size main.sp, 4
main.sp:
    .word main.stack+64
    .zero 60
    .size main.stack, 128
main.stack:
    .zero 128
    .size function32.sp, 4
function32.sp:
    .word function32.stack+480
    .zero 124
    .size function32.stack, 512
function32.stack:
    .zero 512
    .size function5.sp, 4
function5.sp:
    .word function5.stack+32
    .zero 60
    .size function5.stack, 64
function5.stack:
    .zero 64
    .size function2.sp, 4
function2.sp:
    .word function2.stack+32
    .zero 60
    .size function2.stack, 64
function2.stack:
    .zero 64
    .size function13.sp, 4
function13.sp:
    .word function13.stack+32
    .zero 60
    .size function13.stack, 64
function13.stack:
    .zero 64
