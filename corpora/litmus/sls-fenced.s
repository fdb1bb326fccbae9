# The same, repaired by a fence after the jump.
# policy: --secret a0
# secure: ct-seq ct-sls sct-sls
        .include "common.inc"
main:
        j    1f
        fence
        transmit a0
1:      ret
