# Spectre v1.1: a transient store replaces the saved ra. A shadow stack stops it.
# policy: --secret a2
# secure: ct-seq sct
# leak:   ct-cond
        .include "common.inc"
main:
        addi sp, sp, -16
        sw   ra, 12(sp)
        fence
        beqz zero, 1f
        sw   a1, 0(a0)
1:      lw   ra, 12(sp)
        addi sp, sp, 16
        ret
gadget: transmit a2             # leaks
        fence
