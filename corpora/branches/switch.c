/* A secret command selects one of several operations. */
int secret = 4, operand = 1234, result;

void main(void) {
  int x = operand;
  switch (secret) {
    case 0:
      x += 17;
      break;
    case 1:
      x ^= 0x55;
      break;
    case 2:
      x *= 13;
      break;
    case 3:
      x = x << 3 | 1;
      break;
    case 4:
      x = -x;
      break;
    case 5:
      x &= 0xf0;
      break;
    case 6:
      x = x * x;
      break;
    case 7:
      x >>= 2;
      break;
  }
  result = x;
}
