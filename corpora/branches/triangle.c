/* A secret condition with nothing on its other way: sums the values above a threshold. */
int secret[8] = {12, 7, 30, 4, 19, 11, 2, 25}, threshold = 10, result;

void main(void) {
  for (int i = 0; i < 8; i++) {
    if (secret[i] > threshold) result += secret[i];
  }
}
