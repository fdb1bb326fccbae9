# Listing 1, repaired by a fence before the value is declassified.
# policy: --secret a0,secret
# secure: ct-seq ct-cond ct-cond-bpas sct
        .include "common.inc"
main:
        la   t0, secret
        li   t2, 4
1:      beqz t2, 2f
        lbu  t1, 0(t0)
        add  a0, a0, t1
        addi t0, t0, 1
        addi t2, t2, -1
        j    1b
2:      fence
        declassify a0
        transmit a0
        ret
