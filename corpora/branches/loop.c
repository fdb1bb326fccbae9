/* A loop of public length, with a call in it, that runs only if a secret says so. */
int secret = 1, rounds = 5, counter;

__attribute__((noinline)) void tick(int step) { counter += step; }

void main(void) {
  if (secret & 1) {
    for (int i = 0, end = rounds & 7; i < end; i++) tick(i + 1);
  }
}
