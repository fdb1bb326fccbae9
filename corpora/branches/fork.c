/* One secret comparison with work on both ways. */
int secret = 41, limit = 50, result;

void main(void) {
  int value = secret, bound = limit;
  if (value < bound) {
    result = (value + 3) * 5;
  } else {
    result = (value ^ bound) - 9;
  }
}
