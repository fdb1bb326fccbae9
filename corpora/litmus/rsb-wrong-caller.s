# Spectre-RSB: a return with a secret result is sent to a caller that expects a public one.
# policy: --secret secret
# secure: ct-seq ct-cond-bpas ct-btb
# leak:   ct-rsb sct
        .include "common.inc"
main:
        mv   s0, ra
        call gives_public
        transmit a0             # leaks
        call gives_secret
        mv   ra, s0
        ret
gives_public:
        li   a0, 1
        ret
gives_secret:
        lbu  a0, secret         # leaks
        ret
