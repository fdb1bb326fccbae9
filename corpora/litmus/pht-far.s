# The leak is 45 instructions past the branch: beyond the window of ct-cond, within that of sct.
# policy: --secret a0
# secure: ct-seq ct-cond
# leak:   sct
        .include "common.inc"
main:
        beqz zero, 1f
        .rept 40
        nop
        .endr
        transmit a0             # leaks
1:      ret
