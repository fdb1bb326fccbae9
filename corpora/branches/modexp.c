/* Square and multiply, modulo the prime 2^13 - 1. */
unsigned secret = 0x6a09e667, base = 1729, result;

static unsigned multiply(unsigned a, unsigned b) {
  unsigned product = a * b;
  product = (product & 8191) + (product >> 13);
  return (product & 8191) + (product >> 13);
}

void main(void) {
  unsigned power = 1, square = base, exponent = secret;
  for (int bit = 0; bit < 32; bit++, exponent >>= 1) {
    if (exponent & 1) power = multiply(power, square);
    square = multiply(square, square);
  }
  result = power;
}
