# A comparison that stops at the first byte that differs.
# policy: --secret a0[4] --public a1[4]
# leak:   ct-seq pc-seq mem-seq
        .include "common.inc"
main:
        addi t2, a0, 4
1:      lbu  t0, 0(a0)          # leaks
        lbu  t1, 0(a1)
        bne  t0, t1, 2f         # leaks
        addi a0, a0, 1
        addi a1, a1, 1
        bne  a0, t2, 1b
2:      ret
