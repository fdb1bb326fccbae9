# Figure 8 of the Jasmin paper, and STKL in Serberus: two functions share a stack slot.
# policy: --secret a0
# secure: ct-seq ct-cond
# leak:   ct-bpas sct
        .include "common.inc"
main:
        mv   s0, ra
        call keeps
        mv   ra, s0
        sw   a1, -4(sp)
        lw   t1, -4(sp)
        transmit t1             # leaks
        ret
keeps:  sw   a0, -4(sp)
        ret
