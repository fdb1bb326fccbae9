/* Shapes of Spectre v1 whose gadgets lie far from their checks when nothing is optimised. */
#include <stddef.h>
#include <stdint.h>

unsigned size = 16;
uint8_t array[16], secret[16], probe[256 * 64], temp;

static void transmit(uint8_t value) { temp &= probe[value * 64]; }

static void relay(uint8_t value) { transmit(value); }

static void pass(uint8_t value) { relay(value); }

static void forward(uint8_t value) { pass(value); }

static int fits(size_t x) { return x < size; }

static int compare(const uint8_t* a, const uint8_t* b, size_t n) {
  for (size_t i = 0; i < n; i++) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

void through_calls(size_t x) {
  if (fits(x)) forward(array[x]);
}

void through_a_comparison(size_t x) {
  if (x < size) temp = compare(&temp, probe + array[x] * 64, 1);
}

int main(void) { return 0; }
