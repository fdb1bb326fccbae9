# A secret divisor.
# policy: --secret a0
# secure: loads+stores+pc-seq
# leak:   ct-seq sct
        .include "common.inc"
main:
        divu a0, a1, a0         # leaks
        ret
