/* What compilers do to C: jump tables, function pointers, tail calls, strings, data of each kind. */
typedef unsigned u32;

static const char greeting[] = "h\"i\n#;";
const char* names[] = {"zero", "one", "two"};
u32 table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
u32 history[40];
static short small;

static __attribute__((noinline)) u32 twice(u32 x) { return 2 * x + small++; }
static __attribute__((noinline)) u32 square(u32 x) { return x * x; }
u32 (*volatile operations[])(u32) = {twice, square};

static __attribute__((noinline)) u32 choose(u32 x) {
  switch (x % 7) {
    case 0: return table[x / 7 % 8];
    case 1: return history[x % 40] += 5;
    case 2: return greeting[x % 6];
    case 3: return names[x % 3][1];
    case 4: return twice(x);
    case 5: return operations[x & 1](x);
    default: return (int)x / -3;
  }
}

static u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

u32 entry(u32 count) {
  u32 sum = fibonacci(count % 11);
  for (u32 i = 0; i < count; i++) sum = sum * 31 + choose(i);
  return sum;
}
