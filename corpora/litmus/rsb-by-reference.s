# The secret result goes through memory, and its register is cleared before the return.
# policy: --secret secret
# secure: ct-seq sct
        .include "common.inc"
main:
        mv   s0, ra
        call copies
        transmit a0
        mv   ra, s0
        ret
copies: lbu  a0, secret
        sb   a0, other, t1
        li   a0, 0
        ret
