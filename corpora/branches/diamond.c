/* Nested conditions with three ends: how a guess compares with a secret. */
int secret = 77, guess = 60, hint, tries;

void main(void) {
  if (guess == secret) {
    hint = 0, tries = 0;
  } else if (guess < secret) {
    hint = secret - guess > 16 ? 2 : 1, tries++;
  } else {
    hint = -1, tries++;
  }
}
