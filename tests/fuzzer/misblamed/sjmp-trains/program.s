    .text
    .globl main

    .type main, @function
main:
    addi sp, sp, -16
    sw ra, 12(sp)
    nop
    nop
    slti a6, a6, 1582
    jal ra, function0
    jal ra, function3
    sltu a6, t0, t0
    lw a2, 988(gp)
    andi a2, a2, 0
    add t1, t1, a2
    bge t1, t1, .L4
    sjmp.blt a6, s9, .L26
    andi t2, s9, 4
    sjmp.bne t2, zero, .L27
    bne s0, t1, .L42
.L42:
    j .L28
.L27:
    andi t2, t0, 1
    sjmp.beq t2, zero, .L30
    andi t2, a0, 64
    sjmp.beq t2, zero, .L32
    andi t2, t5, 1
    sjmp.bne t2, zero, .L34
    andi t2, t5, 1024
    sjmp.beq t2, zero, .L36
    andi t2, a6, 32
    sjmp.beq t2, zero, .L38
    andi t2, t0, 8
    sjmp.bne t2, zero, .L40
.L40:
    eosjmp
.L38:
    eosjmp
.L36:
    eosjmp
.L34:
    eosjmp
.L32:
    eosjmp
.L30:
    eosjmp
.L28:
    eosjmp
.L26:
    eosjmp
.L4:
    addi a2, zero, -1
    addi t3, zero, 20
    divu a2, a2, t3
    andi a2, a2, 0
    add s0, s0, a2
    bne s0, zero, .L22
    j .L23
.L22:
.L23:
    lw ra, 12(sp)
    addi sp, sp, 16
    ret
    fence

    .type function3, @function
function3:
    ret

    .type function0, @function
function0:
    addi sp, sp, -16
    sw ra, 12(sp)
    andi t2, a6, 1
    sjmp.bne t2, zero, .L3
    jal ra, function3
.L3:
    eosjmp
    lw ra, 12(sp)
    addi sp, sp, 16
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
