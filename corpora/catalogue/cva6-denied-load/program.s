    .text
    .globl actor.observer.user

    .type actor.observer.user, @function
actor.observer.user:
    lw zero, 0(zero)
    nop
    divu t4, zero, zero
    lw t5, 320(t6)
    lbu zero, 0(t5)
    c.jr ra

    .type actor.owner.supervisor, @function
actor.owner.supervisor:

    .type actor.owner.delegated, @function
actor.owner.delegated:
    lw a0, 320(t3)
    csrrs a0, sepc, zero
    c.addi a0, 4
    csrrw zero, sepc, a0
    sret
    c.j actor.owner.delegated

    .section .rodata
    .balign 4
    .size owner.pages, 32
owner.pages:
    .zero 32
    .size observer.pages, 32
observer.pages:
    .zero 32

    .data
    .balign 4096
    .size observer.data, 2176
observer.data:
    .zero 4096
    .size owner.data, 2176
owner.data:
    .zero 4096
