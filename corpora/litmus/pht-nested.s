# The leak is behind two mispredictions.
# policy: --secret a0
# secure: ct-seq
# leak:   ct-cond ct-cond-btb sct
        .include "common.inc"
main:
        beqz zero, 1f
        beqz zero, 1f
        transmit a0             # leaks
1:      ret
