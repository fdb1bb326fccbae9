# Execution runs straight past a jump.
# policy: --secret a0
# secure: ct-seq ct-cond sct
# leak:   ct-sls sct-sls
        .include "common.inc"
main:
        j    1f
        transmit a0             # leaks
1:      ret
