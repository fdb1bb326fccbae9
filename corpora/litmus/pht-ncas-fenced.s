# NCAS, repaired by a fence between the store and the load.
# policy: --secret a1
# secure: ct-seq ct-cond ct-cond-bpas sct
        .include "common.inc"
main:
        la   t0, other
        bne  a0, t0, 1f
        sw   a1, 0(a0)
1:      fence
        lw   t1, slot
        transmit t1
        ret
