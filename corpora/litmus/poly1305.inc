# Stands in for Poly1305's arithmetic on a block's first and last word, and steps to the next.
.macro absorb
        add  a2, a2, t1
        add  a2, a2, t2
        mul  a2, a2, a3
        addi a0, a0, 16
        addi a1, a1, -16
.endm

# A conditional move, under a mask of all ones or none.
.macro cmov to, from, mask
        xor  t6, \to, \from
        and  t6, t6, \mask
        xor  \to, \to, t6
.endm
