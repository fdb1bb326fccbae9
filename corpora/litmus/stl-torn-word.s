# The leak needs a word's bytes from different stores, which only sct allows.
# policy: --secret a0
# secure: ct-seq ct-bpas ct-cond-bpas
# leak:   sct
        .include "common.inc"
main:
        la   t0, slot
        li   t1, 0x0101
        sw   t1, 0(t0)
        lw   t1, 0(t0)
        srli t2, t1, 8
        xor  t1, t1, t2
        and  t1, t1, a0
        transmit t1             # leaks
        ret
