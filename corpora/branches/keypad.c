/* Polls twelve keys, and shifts each newly pressed one into a PIN of four digits. */
unsigned secret[2] = {0x214, 0x004}; /* the keys that are down now, and that were before */
unsigned pin, digits;

void main(void) {
  unsigned now = secret[0], before = secret[1];
  for (int key = 0; key < 12; key++) {
    if (now >> key & 1 && !(before >> key & 1) && digits < 4) {
      pin = pin << 4 | key;
      digits++;
    }
  }
}
