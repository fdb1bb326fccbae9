# A public index selects a case, of which one leaks.
# policy: --secret a0
# leak:   ct-seq mem-seq
        .include "common.inc"
main:
        andi a1, a1, 4
        la   t1, cases
        add  t1, t1, a1
        lw   t1, 0(t1)
        jr   t1
1:      transmit a0             # leaks
2:      ret
        .data
cases:  .word 2b, 1b
