# What is read out of bounds leaks through a second branch.
# policy: --secret secret
# secure: ct-seq mem-seq
# leak:   ct-cond pc-cond sct
        .include "common.inc"
main:
        sltiu t0, a0, 16
        beqz t0, 1f
        la   t0, array
        add  t0, t0, a0
        lbu  t1, 0(t0)
        beq  t1, a1, 1f         # leaks
        nop
1:      ret
