# The two sides of a secret branch access different addresses.
# policy: --secret a0
# leak:   mem-seq ct-seq
        .include "common.inc"
main:
        la   t0, slot
        beqz a0, 1f             # leaks
        sw   a1, 0(t0)          # leaks
        ret
1:      sw   a2, 4(t0)          # leaks
        ret
