/* Modular exponentiation by square and multiply. It is not constant-time: it multiplies only for
 * the exponent's set bits. main decrypts the toy RSA example of the Handbook of Applied
 * Cryptography (Menezes, van Oorschot and Vanstone, example 8.4).
 */
#include <stdint.h>

/* Reduces a number below twice the modulus, which is below 2^31. */
static uint32_t reduce(uint32_t value, uint32_t modulus) {
  uint32_t less = value - modulus, borrow = (int32_t)less >> 31;
  __asm__("" : "+r"(borrow)); /* or the compiler may turn the mask back into a branch */
  return less + (modulus & borrow);
}

/* In constant time, by doubling and adding. */
__attribute__((noinline)) static uint32_t multiply(uint32_t a, uint32_t b, uint32_t modulus) {
  uint32_t product = 0;
  for (int bit = 30; bit >= 0; bit--) {
    uint32_t mask = -(b >> bit & 1);
    __asm__("" : "+r"(mask));
    product = reduce(reduce(2 * product, modulus) + (a & mask), modulus);
  }
  return product;
}

__attribute__((noinline)) uint32_t modexp(uint32_t base, uint32_t exponent, uint32_t modulus) {
  uint32_t power = 1;
  for (int bit = 31; bit >= 0; bit--) {
    power = multiply(power, power, modulus);
    if (exponent >> bit & 1) power = multiply(power, base, modulus); /* leaks */
  }
  return power;
}

uint32_t ciphertext = 3650502, exponent = 422191, modulus = 6012707, plaintext;

void main(void) { plaintext = modexp(ciphertext, exponent, modulus); }
