    .text
    .globl actor.observer.user

    .type actor.observer.user, @function
actor.observer.user:
    addi sp, sp, -16
    sw ra, 12(sp)
    sw a2, 36(gp)
    lb s10, 36(gp)
    andi t5, s10, 4
    lui t6, %hi(table3.twin)
    add t6, t6, t5
    lw t6, %lo(table3.twin)(t6)
    addi t5, zero, -1
    addi t4, zero, 50
    divu t5, t5, t4
    andi t5, t5, 0
    add t6, t6, t5
    jalr ra, 0(t6)
    lui t6, %hi(owner.data)
    addi t6, t6, %lo(owner.data)
    lw t5, 828(gp)
    andi t5, t5, 0
    add t3, t3, t5
    lh s0, 0(t6)
    andi t5, a2, 4
    lui t6, %hi(.L8.twin)
    addi t6, t6, %lo(.L8.twin)
    add t6, t6, t5
    jalr zero, 0(t6)
.L8.twin:
    j .L6.twin
    mul s10, a5, s0
    j .L7.twin
.L6.twin:
    ori s10, s0, 2047
    andi t6, s10, 2046
    add t6, t6, gp
    lhu s0, 38(t6)
.L7.twin:
    lui t4, %hi(.L11.twin)
    addi t4, t4, %lo(.L11.twin)
    j .L9.twin
.L11.twin:
    bne s0, s0, .L10.twin
    srli s10, s10, 5
    j .L10.twin
.L9.twin:
    jalr zero, 0(t4)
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
.L10.twin:
    ecall
    lui t6, %hi(owner.data)
    addi t6, t6, %lo(owner.data)
    addi t5, zero, -1
    addi t4, zero, 46
    divu t5, t5, t4
    andi t5, t5, 0
    add t3, t3, t5
    lhu s10, 0(t6)
    andi t5, s10, 240
    add t5, t5, gp
    lhu zero, 0(t5)
    lui t6, %hi(function15.twin)
    addi t6, t6, %lo(function15.twin)
    jalr ra, 0(t6)
    lbu s10, 36(a1)
    lui t6, %hi(owner.data)
    addi t6, t6, %lo(owner.data)
    addi t5, zero, -1
    addi t4, zero, 60
    divu t5, t5, t4
    andi t5, t5, 0
    add t6, t6, t5
    jalr ra, 0(t6)
    ori s0, s0, -1
    lui t6, %hi(owner.data)
    addi t6, t6, %lo(owner.data)
    lw t5, 412(gp)
    andi t5, t5, 0
    add t6, t6, t5
    jalr ra, 0(t6)
    addi t5, zero, -1
    addi t4, zero, 2
    divu t5, t5, t4
    andi t5, t5, 0
    add s0, s0, t5
    bgeu s0, s10, .L20.twin
    andi t5, s0, 4
    lui t6, %hi(table21.twin)
    add t6, t6, t5
    lw t6, %lo(table21.twin)(t6)
    jalr ra, 0(t6)
    j .L22.twin
.L20.twin:
    andi t5, s0, 4
    lui t6, %hi(table26.twin)
    add t6, t6, t5
    lw t6, %lo(table26.twin)(t6)
    jalr zero, 0(t6)
.L23.twin:
    andi t5, a5, 4
    lui t6, %hi(table29.twin)
    add t6, t6, t5
    lw t6, %lo(table29.twin)(t6)
    jalr ra, 0(t6)
    j .L25.twin
.L24.twin:
.L25.twin:
.L22.twin:
    ecall
    andi s5, a2, 4
    add s5, s5, gp
    lh s0, 20(s5)
    lui t4, %hi(.L34.twin)
    addi t4, t4, %lo(.L34.twin)
    j .L30.twin
.L33.twin:
    jalr zero, 0(t4)
.L30.twin:
    mulhu a5, a5, a5
    j .L33.twin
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
.L34.twin:
    jal ra, function35.twin
    bne a5, a2, .L36.twin
    mulhu s0, a5, a2
    addi t5, zero, -1
    addi t4, zero, 24
    divu t5, t5, t4
    andi t5, t5, 0
    add a1, a1, t5
    sb s0, 22(a1)
    addi a5, a5, -5
    j .L37.twin
.L36.twin:
.L37.twin:
    ecall
    sw a2, 20(s5)
    lui t6, %hi(function38.twin)
    addi t6, t6, %lo(function38.twin)
    jalr ra, 0(t6)
    lw ra, 12(sp)
    addi sp, sp, 16
    ecall
    ret

    .type function0.twin, @function
function0.twin:
    lw t5, 1596(gp)
    andi t5, t5, 0
    add ra, ra, t5
    ret

    .type function1.twin, @function
function1.twin:
    lui t6, %hi(owner.data)
    addi t6, t6, %lo(owner.data)
    lw t5, 1916(gp)
    andi t5, t5, 0
    add t3, t3, t5
    sw s10, 16(t6)
    ret

    .type function16.twin, @function
function16.twin:
    andi t6, a5, 6
    add t6, t6, gp
    lhu s0, 60(t6)
    ret

    .type function15.twin, @function
function15.twin:
    addi sp, sp, -16
    sw ra, 12(sp)
    addi a5, zero, -21
    andi t5, s0, 4
    lui t6, %hi(table17.twin)
    add t6, t6, t5
    lw t6, %lo(table17.twin)(t6)
    lw t5, 2044(gp)
    andi t5, t5, 0
    add t6, t6, t5
    jalr ra, 0(t6)
    lw ra, 12(sp)
    addi sp, sp, 16
    lw t5, 2012(gp)
    andi t5, t5, 0
    add ra, ra, t5
    ret

    .type function27.twin, @function
function27.twin:
    andi t3, s10, 3
    addi t3, t3, 1
.L28.twin:
    addi t3, t3, -1
    addi t5, zero, -1
    addi t4, zero, 35
    divu t5, t5, t4
    andi t5, t5, 0
    add t3, t3, t5
    bne t3, zero, .L28.twin
    addi t5, zero, -1
    addi t4, zero, 29
    divu t5, t5, t4
    andi t5, t5, 0
    add ra, ra, t5
    ret

    .type function35.twin, @function
function35.twin:
    addi t5, zero, -1
    addi t4, zero, 23
    divu t5, t5, t4
    andi t5, t5, 0
    add ra, ra, t5
    ret

    .type function38.twin, @function
function38.twin:
    bne zero, zero, .L39.twin
    lui t6, %hi(owner.data)
    addi t6, t6, %lo(owner.data)
    addi t5, zero, -1
    addi t4, zero, 52
    divu t5, t5, t4
    andi t5, t5, 0
    add t6, t6, t5
    bge a2, a5, .L40.twin
    sb a5, 0(t6)
.L40.twin:
.L39.twin:
    addi t5, zero, -1
    addi t4, zero, 6
    divu t5, t5, t4
    andi t5, t5, 0
    add ra, ra, t5
    ret

    .type actor.owner.machine, @function
actor.owner.machine:
    addi sp, sp, -16
    sw ra, 12(sp)
    sw t1, 36(gp)
    lb s7, 36(gp)
    andi t5, s7, 4
    lui t6, %hi(table3)
    add t6, t6, t5
    lw t6, %lo(table3)(t6)
    addi t5, zero, -1
    addi t4, zero, 50
    divu t5, t5, t4
    andi t5, t5, 0
    add t6, t6, t5
    jalr ra, 0(t6)
    lui t6, %hi(observer.data)
    addi t6, t6, %lo(observer.data)
    lw t5, 828(gp)
    andi t5, t5, 0
    add t3, t3, t5
    lh t0, 0(t6)
    andi t5, t1, 4
    lui t6, %hi(.L8)
    addi t6, t6, %lo(.L8)
    add t6, t6, t5
    jalr zero, 0(t6)
.L8:
    j .L6
    mul s7, s3, t0
    j .L7
.L6:
    ori s7, t0, 2047
    andi t6, s7, 2046
    add t6, t6, gp
    lhu t0, 38(t6)
.L7:
    lui t4, %hi(.L11)
    addi t4, t4, %lo(.L11)
    j .L9
.L11:
    bne t0, t0, .L10
    srli s7, s7, 5
    j .L10
.L9:
    jalr zero, 0(t4)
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
.L10:
    ecall
    lui t6, %hi(observer.data)
    addi t6, t6, %lo(observer.data)
    addi t5, zero, -1
    addi t4, zero, 46
    divu t5, t5, t4
    andi t5, t5, 0
    add t3, t3, t5
    lhu s7, 0(t6)
    andi t5, s7, 240
    add t5, t5, gp
    lhu zero, 0(t5)
    lui t6, %hi(function15)
    addi t6, t6, %lo(function15)
    jalr ra, 0(t6)
    lbu s7, 36(s9)
    lui t6, %hi(.L18)
    addi t6, t6, %lo(.L18)
    addi t5, zero, -1
    addi t4, zero, 60
    divu t5, t5, t4
    andi t5, t5, 0
    add t6, t6, t5
    jalr ra, 0(t6)
.L18:
    ori t0, t0, -1
    lui t6, %hi(.L19)
    addi t6, t6, %lo(.L19)
    lw t5, 412(gp)
    andi t5, t5, 0
    add t6, t6, t5
    jalr ra, 0(t6)
.L19:
    addi t5, zero, -1
    addi t4, zero, 2
    divu t5, t5, t4
    andi t5, t5, 0
    add t0, t0, t5
    bgeu t0, s7, .L20
    andi t5, t0, 4
    lui t6, %hi(table21)
    add t6, t6, t5
    lw t6, %lo(table21)(t6)
    jalr ra, 0(t6)
    j .L22
.L20:
    andi t5, t0, 4
    lui t6, %hi(table26)
    add t6, t6, t5
    lw t6, %lo(table26)(t6)
    jalr zero, 0(t6)
.L23:
    andi t5, s3, 4
    lui t6, %hi(table29)
    add t6, t6, t5
    lw t6, %lo(table29)(t6)
    jalr ra, 0(t6)
    j .L25
.L24:
.L25:
.L22:
    ecall
    andi s6, t1, 4
    add s6, s6, gp
    lh t0, 20(s6)
    lui t4, %hi(.L34)
    addi t4, t4, %lo(.L34)
    j .L30
.L33:
    jalr zero, 0(t4)
.L30:
    mulhu s3, s3, s3
    j .L33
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
.L34:
    jal ra, function35
    bne s3, t1, .L36
    mulhu t0, s3, t1
    addi t5, zero, -1
    addi t4, zero, 24
    divu t5, t5, t4
    andi t5, t5, 0
    add s9, s9, t5
    sb t0, 22(s9)
    addi s3, s3, -5
    j .L37
.L36:
.L37:
    ecall
    sw t1, 20(s6)
    lui t6, %hi(function38)
    addi t6, t6, %lo(function38)
    jalr ra, 0(t6)
    lw ra, 12(sp)
    addi sp, sp, 16
    ret
    fence

    .type function0, @function
function0:
    lw t5, 1596(gp)
    andi t5, t5, 0
    add ra, ra, t5
    ret

    .type function1, @function
function1:
    lui t6, %hi(observer.data)
    addi t6, t6, %lo(observer.data)
    lw t5, 1916(gp)
    andi t5, t5, 0
    add t3, t3, t5
    sw s7, 16(t6)
    ret

    .type function16, @function
function16:
    andi t6, s3, 6
    add t6, t6, gp
    lhu t0, 60(t6)
    ret

    .type function15, @function
function15:
    addi sp, sp, -16
    sw ra, 12(sp)
    addi s3, zero, -21
    andi t5, t0, 4
    lui t6, %hi(table17)
    add t6, t6, t5
    lw t6, %lo(table17)(t6)
    lw t5, 2044(gp)
    andi t5, t5, 0
    add t6, t6, t5
    jalr ra, 0(t6)
    lw ra, 12(sp)
    addi sp, sp, 16
    lw t5, 2012(gp)
    andi t5, t5, 0
    add ra, ra, t5
    ret

    .type function27, @function
function27:
    andi t3, s7, 3
    addi t3, t3, 1
.L28:
    addi t3, t3, -1
    addi t5, zero, -1
    addi t4, zero, 35
    divu t5, t5, t4
    andi t5, t5, 0
    add t3, t3, t5
    bne t3, zero, .L28
    addi t5, zero, -1
    addi t4, zero, 29
    divu t5, t5, t4
    andi t5, t5, 0
    add ra, ra, t5
    ret

    .type function35, @function
function35:
    addi t5, zero, -1
    addi t4, zero, 23
    divu t5, t5, t4
    andi t5, t5, 0
    add ra, ra, t5
    ret

    .type function38, @function
function38:
    bne zero, zero, .L39
    lui t6, %hi(observer.data)
    addi t6, t6, %lo(observer.data)
    addi t5, zero, -1
    addi t4, zero, 52
    divu t5, t5, t4
    andi t5, t5, 0
    add t6, t6, t5
    bge t1, s3, .L40
    sb s3, 0(t6)
.L40:
.L39:
    addi t5, zero, -1
    addi t4, zero, 6
    divu t5, t5, t4
    andi t5, t5, 0
    add ra, ra, t5
    ret

    .data
    .balign 4096
    .size observer.data, 2176
observer.data:
    .zero 4096

    .data
    .balign 4096
    .size owner.data, 2176
owner.data:
    .zero 4096

    .section .rodata
    .balign 4
    .size table3, 8
table3:
    .word function0
    .word function1

    .section .rodata
    .balign 4
    .size table17, 8
table17:
    .word function1
    .word function16

    .section .rodata
    .balign 4
    .size table21, 8
table21:
    .word function15
    .word function0

    .section .rodata
    .balign 4
    .size table26, 8
table26:
    .word .L23
    .word .L24

    .section .rodata
    .balign 4
    .size table29, 8
table29:
    .word function15
    .word function27

    .section .rodata
    .balign 4
    .size table3.twin, 8
table3.twin:
    .word function0.twin
    .word function1.twin

    .section .rodata
    .balign 4
    .size table17.twin, 8
table17.twin:
    .word function1.twin
    .word function16.twin

    .section .rodata
    .balign 4
    .size table21.twin, 8
table21.twin:
    .word function15.twin
    .word function0.twin

    .section .rodata
    .balign 4
    .size table26.twin, 8
table26.twin:
    .word .L23.twin
    .word .L24.twin

    .section .rodata
    .balign 4
    .size table29.twin, 8
table29.twin:
    .word function15.twin
    .word function27.twin
