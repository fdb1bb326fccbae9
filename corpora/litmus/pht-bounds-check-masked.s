# The bounds check, repaired by masking the index with its condition.
# policy: --secret secret
# secure: ct-seq ct-cond ct-cond-bpas sct
        .include "common.inc"
main:
        lw   t0, size
        sltu t2, a0, t0
        beqz t2, 1f
        neg  t2, t2
        and  a0, a0, t2
        la   t0, array
        add  t0, t0, a0
        lbu  t1, 0(t0)
        transmit t1
1:      ret
