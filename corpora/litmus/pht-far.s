# The leak is 45 instructions past the branch: a window of 32 misses it.
# policy: --secret a0
# secure: ct-seq
# leak:   ct-cond sct
        .include "common.inc"
main:
        beqz zero, 1f
        .rept 40
        nop
        .endr
        transmit a0             # leaks
1:      ret
