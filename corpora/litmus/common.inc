# The data of the litmus programs, and the instruction that gives a value away.
        .data
size:   .word 16
        .balign 64
array:  .byte 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16
secret: .zero 16
        .balign 64
slot:   .word 0
other:  .word 0
        .balign 64
probe:  .zero 8192
        .text

# Loads from the line of `probe` that the register's low byte selects.
.macro transmit register
        andi t6, \register, 0xff
        slli t6, t6, 5
        la   t5, probe
        add  t6, t6, t5
        lw   t6, 0(t6)
.endm
