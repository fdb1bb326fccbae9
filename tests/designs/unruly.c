#include <signal.h>
#include <stdlib.h>

#include "Vunruly__Dpi.h"

int count(svBit restart) {
  static int cycles;
  return cycles = restart ? 0 : cycles + 1;
}

void misbehave(int how) {
  if (how == 6) exit(7);
  if (how == 7 && getenv("UNRULY_HEAP")) {  // glibc aborts while it holds the heap's lock
    void *volatile block = malloc(1 << 12), *volatile after = malloc(1 << 12);
    free(block), free(block), free(after);
  }
  if (how == 7) raise(SIGSEGV);
  for (volatile int spins = 0;;) spins = 1;
}
