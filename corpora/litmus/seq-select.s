# A choice between two values by a mask, in place of a branch.
# policy: --secret a0
# secure: ct-seq ct-cond-bpas sct
# leak:   arch-seq
        .include "common.inc"
main:
        snez a0, a0             # leaks
        neg  a0, a0
        xor  a1, a1, a2
        and  a1, a1, a0
        xor  a0, a1, a2
        ret
