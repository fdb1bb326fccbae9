/* Values the holdings of one company, without showing which holdings those are. */
int secret[6] = {3, 9, 3, 1, 9, 3}, quantity[6] = {10, 4, 25, 7, 1, 2}, company = 3, total;
int prices[10] = {5, 8, 13, 21, 34, 55, 89, 144, 233, 377};

__attribute__((noinline)) int price(int of) { return prices[of & 7] + prices[9]; }

__attribute__((noinline)) int worth(int of, int count) { return price(of) * count; }

void main(void) {
  int sum = 0;
  for (int i = 0; i < 6; i++) {
    if (secret[i] == company) sum += worth(company, quantity[i]);
  }
  total = sum;
}
