# Folded by hand, as for the prototype of Libra's authors.
    .text
    .globl main
main:
    addi sp, sp, -16
    sw ra, 12(sp)
    lui s0, %hi(v)
    mark 1
    li s1, 3
    tlo.bge a0, a1, 0x096 # 1:0:2:3
.L2: l.jal ra, f
.L3: r.jal ra, f
    addi s1, s1, -1
    addi s1, s1, -1
    bnez s1, .L2
    bnez s1, .L3
    mark 2
    LO.BEQZ a2, 1:0:2
    li a3, 5
    li a3, 6
    lo.beq a0,a0,0x000
    lo.beq a0,a0,0x000
    lw a0, %lo(v)(s0)
    lw ra, 12(sp)
    addi sp, sp, 16
    ret
f:  lui a4, %hi(v)
    lui a4, %hi(v)
    lw a1, %lo(v)(a4)
    lw a1, %lo(v)(a4)
    addi a1, a1, 1
    addi a1, a1, 0
    lo.beq a0,a0,0
    lo.beq a0,a0,0
    sw a1, %lo(v)(a4)
    ret
g:  s.beq a0, a1, 1f
    s.call F, f, g
1:  s.call f
    csrr t0, 0x7ff
    csrw 0x7ff, t0
    ret
.data
v: .word 0
