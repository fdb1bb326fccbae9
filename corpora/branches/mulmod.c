/* IDEA's multiplication modulo 65537, in which 0 stands for 65536. */
unsigned secret[2] = {0x1234, 0xbeef}, result;

void main(void) {
  unsigned a = secret[0] & 0xffff, b = secret[1] & 0xffff, product;
  if (a == 0) {
    product = 65537 - b;
  } else if (b == 0) {
    product = 65537 - a;
  } else {
    unsigned low = a * b & 0xffff, high = a * b >> 16;
    product = low - high + (low < high);
  }
  result = product & 0xffff;
}
