# The call site is fenced, which is enough if returns go only to call sites.
# policy: --secret secret
# secure: ct-seq sct
# leak:   ct-rsb
        .include "common.inc"
main:
        mv   s0, ra
        call gives_public
        fence
        transmit a0             # leaks
        call gives_secret
        mv   ra, s0
        ret
gives_secret:
        lbu  a0, secret         # leaks
        ret
gives_public:
        li   a0, 1
        ret
