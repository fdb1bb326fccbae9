# Serberus, Figure 1, NARG: a secret is left in a register that another function takes as public.
# policy: --secret secret
# secure: ct-seq ct-cond-bpas
# leak:   ct-btb sct
        .include "common.inc"
main:
        lbu  a1, secret         # leaks
        la   t1, takes_none
        jr   t1
takes_none:
        lpad
        ret
takes_two:
        lpad
        transmit a1             # leaks
        ret
