# The secret leaks for one value of a1 out of 2^32, which no constant in the code gives away.
# policy: --secret a0
# leak:   ct-seq mem-seq
        .include "common.inc"
main:
        li   t0, 0x9e3779b1
        mul  t0, t0, a1
        srli t1, t0, 15
        xor  t0, t0, t1
        li   t1, 0x1badc0de
        bne  t0, t1, 1f
        transmit a0             # leaks
1:      ret
