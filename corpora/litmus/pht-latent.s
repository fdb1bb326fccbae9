# Serberus, section 4.2: `if (0) x = A[secret]` is constant-time, and leaks.
# policy: --secret a0
# secure: ct-seq ct-bpas
# leak:   ct-cond sct
        .include "common.inc"
main:
        beqz zero, 1f
        transmit a0             # leaks
1:      ret
