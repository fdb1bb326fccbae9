# Serberus, footnote 10: the leak needs two loads that disagree about one store.
# policy: --secret a0
# secure: ct-seq
# leak:   ct-bpas sct
        .include "common.inc"
main:
        la   t0, slot
        li   t1, 1
        sw   t1, 0(t0)
        fence
        sw   zero, 0(t0)
        li   t2, 0
        lw   t1, 0(t0)
        beqz t1, 1f
        mv   t2, a0
1:      lw   t1, 0(t0)
        bnez t1, 2f
        transmit t2             # leaks
2:      ret
