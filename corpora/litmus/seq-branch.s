# A branch on a secret.
# policy: --secret a0
# secure: mem-seq
# leak:   ct-seq pc-seq ct-cond sct
        .include "common.inc"
main:
        beqz a0, 1f             # leaks
        nop
1:      ret
