# A table indexed by a secret.
# policy: --secret a0
# secure: pc-seq
# leak:   ct-seq mem-seq sct
        .include "common.inc"
main:
        transmit a0             # leaks
        ret
