# (s + p) - s is public, though it is computed from a secret.
# policy: --secret a0
# secure: ct-seq mem-seq sct
        .include "common.inc"
main:
        add  t0, a0, a1
        sub  t0, t0, a0
        transmit t0
        ret
