    .text
    .globl main

    .type main, @function
main:
    addi sp, sp, -16
    sw ra, 12(sp)
    blt t5, zero, .L0
    xor s1, s6, s6
    jal ra, function1
    sjmp.bltu s6, zero, .L114
    sltu t6, s6, zero
    addi t6, t6, -1
    andi s0, a1, 1
    sjmp.beq s0, zero, .L116
    xor t4, s0, zero
    sltu t4, zero, t4
    sub t4, zero, t4
    and t6, t6, t4
    andi s0, s3, 60
    add s0, s0, gp
    lw a4, 1116(gp)
    andi a4, a4, 0
    add s0, s0, a4
    lw t4, 0(s0)
    xor t3, t4, s1
    and t3, t3, t6
    xor t3, t3, t4
    sw t3, 0(s0)
.L116:
    eosjmp
.L114:
    eosjmp
.L0:
    xor a1, s11, s6
    jal ra, function6
    andi s0, s6, 1024
    sjmp.beq s0, zero, .L6
    jal ra, function6
    andi s0, s1, 128
    sjmp.beq s0, zero, .L58
    mulhsu s1, s6, s11
    j .L62
.L58:
    andi s0, s1, 4
    sjmp.bne s0, zero, .L67
    andi s0, s1, 16
    sjmp.beq s0, zero, .L69
    andi s0, s6, 512
    sjmp.beq s0, zero, .L71
    andi s0, s11, 1024
    sjmp.beq s0, zero, .L73
    sjmp.bne s6, zero, .L75
    andi s0, s1, 2
    sjmp.beq s0, zero, .L76
    lhu a1, 0(gp)
    j .L77
.L76:
    sjmp.bgeu a1, s1, .L78
    bltu s3, t5, .L105
.L105:
    j .L79
.L78:
    andi s0, s6, 4
    sjmp.beq s0, zero, .L81
    andi s0, s1, 2
    sjmp.beq s0, zero, .L82
    andi s0, s1, 16
    sjmp.beq s0, zero, .L85
    andi s0, s6, 2
    sjmp.bne s0, zero, .L87
    andi s0, a1, 32
    sjmp.bne s0, zero, .L88
    sjmp.bge s6, s11, .L91
    sjmp.bge s11, s11, .L93
    andi s0, s11, 512
    sjmp.beq s0, zero, .L94
    sltu s1, a1, a1
    j .L95
.L94:
    andi s0, a1, 256
    sjmp.beq s0, zero, .L97
    andi s0, a1, 1
    sjmp.beq s0, zero, .L98
    andi s0, s11, 64
    sjmp.bne s0, zero, .L103
    lb zero, 0(gp)
.L103:
    eosjmp
    j .L99
.L98:
    bltu s3, s3, .L101
.L101:
.L99:
    eosjmp
.L97:
    eosjmp
    jal ra, function1
.L95:
    eosjmp
    mulhsu s11, s1, a1
.L93:
    eosjmp
.L91:
    eosjmp
    j .L89
.L88:
    mulhsu s1, s11, s6
.L89:
    eosjmp
.L87:
    eosjmp
.L85:
    eosjmp
    j .L83
.L82:
    or s11, s1, s1
.L83:
    eosjmp
.L81:
    eosjmp
.L79:
    eosjmp
.L77:
    eosjmp
.L75:
    eosjmp
.L73:
    eosjmp
.L71:
    eosjmp
.L69:
    eosjmp
.L67:
    eosjmp
.L62:
    eosjmp
.L6:
    eosjmp
    auipc a1, 0x80316
    addi a1, s1, 1183
    lw a4, 284(gp)
    andi a4, a4, 0
    add s3, s3, a4
    bge s3, s3, .L50
    andi s0, s11, 2
    sjmp.bne s0, zero, .L111
.L111:
    eosjmp
.L50:
    addi a4, zero, -1
    addi a3, zero, 33
    divu a4, a4, a3
    andi a4, a4, 0
    add t5, t5, a4
    blt t5, zero, .L53
    addi t5, s3, -1030
    j .L54
.L53:
    jal ra, function1
.L54:
    jal ra, function6
    jal ra, function1
    mul s1, a1, s1
    addi t5, s3, -516
    bne t5, zero, .L55
    andi s0, a1, 1
    sjmp.bne s0, zero, .L107
    addi s1, s1, 1822
    j .L108
.L107:
    xor t6, s0, zero
    sltu t6, zero, t6
    sub t6, zero, t6
    jal ra, function58.secure
.L108:
    eosjmp
    j .L59
.L55:
    beq t5, s3, .L60
    sltiu a1, s6, 1089
    j .L61
.L60:
.L61:
.L59:
    slti a1, a1, -2020
    slt s1, s11, a1
    jal ra, function62
    mulh a1, s11, s6
    addi s1, zero, 32
    srai s6, s1, 12
    xori s1, s11, 2047
    mulhu a1, a1, s1
    jal ra, function62
    lw a4, 1244(gp)
    andi a4, a4, 0
    add s3, s3, a4
    beq s3, t5, .L66
.L66:
    lw ra, 12(sp)
    addi sp, sp, 16
    ret
    fence

    .type function1, @function
function1:
    addi a4, zero, -1
    addi a3, zero, 44
    divu a4, a4, a3
    andi a4, a4, 0
    add ra, ra, a4
    ret

    .type function6, @function
function6:
    addi sp, sp, -16
    sw ra, 12(sp)
    rem s6, t5, s3
    jal ra, function1
    lw ra, 12(sp)
    addi sp, sp, 16
    ret

    .type function63, @function
function63:
    lw a4, 828(gp)
    andi a4, a4, 0
    add s3, s3, a4
    bgeu s3, t5, .L64
    j .L65
.L64:
.L65:
    lw a4, 156(gp)
    andi a4, a4, 0
    add ra, ra, a4
    ret

    .type function62, @function
function62:
    addi sp, sp, -16
    sw ra, 12(sp)
    jal ra, function63
    lw ra, 12(sp)
    addi sp, sp, 16
    ret

    .type function58.secure, @function
function58.secure:
    mulhsu s6, a1, s1
    lbu t4, 1270(gp)
    xor t3, t4, s6
    and t3, t3, t6
    xor t3, t3, t4
    sb t3, 1270(gp)
    addi a4, zero, -1
    addi a3, zero, 11
    divu a4, a4, a3
    andi a4, a4, 0
    add ra, ra, a4
    ret

    .data
    .balign 256
    .size sandbox, 2112
sandbox:
    .zero 2112
