# Figure 11's second repair: past the end, the offset is reset without a branch.
# policy: --secret secret
# secure: ct-seq ct-cond ct-cond-bpas sct
        .include "common.inc"
main:
        li   t0, 0
        li   t2, 16
1:      sltu t3, t0, t2
        neg  t3, t3
        and  t0, t0, t3
        la   t1, array
        add  t1, t1, t0
        lbu  t1, 0(t1)
        transmit t1
        addi t0, t0, 4
        bltu t0, t2, 1b
        ret
