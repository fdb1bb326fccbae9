# The path for a misaligned buffer is not constant-time.
# policy: --secret a0[8]
# leak:   ct-seq
        .include "common.inc"
main:
        andi t0, a0, 3
        beqz t0, 1f
        lbu  t1, 0(a0)
        transmit t1             # leaks
1:      ret
