# Spectre v4, as in Figure 2 of the Jasmin paper: a load bypasses the store that hid a secret.
# policy: --secret a0
# secure: ct-seq ct-cond
# leak:   ct-bpas mem-bpas ct-cond-bpas sct
        .include "common.inc"
main:
        sw   a0, -4(sp)
        sw   a1, -4(sp)
        lw   t1, -4(sp)
        transmit t1             # leaks
        ret
