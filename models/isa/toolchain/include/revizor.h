/* Annotations for `revizor check`. */
#pragma once

/* Gives `value`, a scalar that fits in a register, and makes it public from here on. The
 * instruction is a hint, which any RISC-V core executes as a no-op. */
#define declassify(value)                                                       \
  __extension__({                                                               \
    _Static_assert(sizeof(value) <= sizeof(long), "declassify takes one word"); \
    unsigned long declassified_ = (unsigned long)(value);                       \
    __asm__ volatile("sltiu zero, %0, 0x5ec" : "+r"(declassified_));            \
    (__typeof__(value))declassified_;                                           \
  })

/* No later instruction executes speculatively, and no later load bypasses an earlier store. */
__attribute__((always_inline)) static inline void speculation_barrier(void) {
  __asm__ volatile("fence" ::: "memory");
}
