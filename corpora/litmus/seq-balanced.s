# Both sides of a secret branch access the same address.
# policy: --secret a0
# secure: mem-seq mem-cond
# leak:   ct-seq pc-seq
        .include "common.inc"
main:
        la   t0, slot
        beqz a0, 1f             # leaks
        sw   a1, 0(t0)
        ret
1:      sw   a2, 0(t0)
        ret
