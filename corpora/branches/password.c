/* A bootloader's unlock routine: compares every byte, and notes each that is wrong. */
char secret[16] = "open sesame 2468", attempt[16] = "open sesame 1357";
int length = 16, status, last_wrong;

void main(void) {
  for (int i = 0, end = length; i < end; i++) {
    if (secret[i] != attempt[i]) status |= 0x40, last_wrong = i;
  }
}
