# Cassandra's Listing 1: skipping the rounds declassifies the message itself.
# policy: --secret a0,secret
# secure: ct-seq ct-bpas
# leak:   ct-cond sct
        .include "common.inc"
main:
        la   t0, secret
        addi t2, t0, 4
1:      bgeu t0, t2, 2f
        lbu  t1, 0(t0)
        xor  a0, a0, t1
        addi t0, t0, 1
        j    1b
2:      declassify a0
        transmit a0             # leaks
        ret
