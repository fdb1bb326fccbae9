# The entry function's own return never mispredicts.
# policy: --secret a0
# secure: ct-seq ct-rsb ct-sls sct
        .include "common.inc"
main:
        ret
        transmit a0
