/* The Poly1305 authenticator of RFC 8439, in five limbs of 26 bits. main computes the example of
 * its section 2.5.2.
 */
#include <stddef.h>
#include <stdint.h>

#define LIMB 0x3ffffffu

static uint32_t read_word(const uint8_t* bytes) {
  return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Limb number `i` of a 128-bit number. */
static uint32_t limb(const uint8_t* bytes, int i) {
  return i < 4 ? read_word(bytes + 3 * i) >> 2 * i & LIMB : read_word(bytes + 12) >> 8;
}

/* h = (h + block + top * 2^128) * r, modulo 2^130 - 5 but not fully reduced. */
static void absorb(uint32_t* h, const uint32_t* r, const uint8_t* block, uint32_t top) {
  uint32_t sum[5];
  for (int i = 0; i < 5; i++) sum[i] = h[i] + limb(block, i);
  sum[4] += top << 24;

  uint64_t column = 0;
  for (int i = 0; i < 5; i++) {
    for (int j = 0; j < 5; j++) column += (uint64_t)sum[j] * (j <= i ? r[i - j] : 5 * r[5 + i - j]);
    h[i] = column & LIMB;
    column >>= 26;
  }
  column = h[0] + 5 * column;
  h[0] = column & LIMB;
  h[1] += column >> 26;
}

__attribute__((noinline)) void poly1305(uint8_t* tag, const uint8_t* message, size_t length,
                                        const uint8_t* key) {
  static const uint32_t clamp[5] = {0x3ffffff, 0x3ffff03, 0x3ffc0ff, 0x3f03fff, 0x00fffff};
  uint32_t r[5], h[5] = {0};
  for (int i = 0; i < 5; i++) r[i] = limb(key, i) & clamp[i];

  for (; length >= 16; message += 16, length -= 16) absorb(h, r, message, 1);
  if (length > 0) {
    uint8_t last[16] = {0};
    for (size_t i = 0; i < length; i++) last[i] = message[i];
    last[length] = 1;
    absorb(h, r, last, 0);
  }

  /* h is below twice the modulus. It is at least the modulus if adding 5 carries out of it. */
  uint32_t excess = 5;
  for (int i = 0; i < 5; i++) excess = (h[i] + excess) >> 26;
  uint64_t sum = h[0] + 5 * excess;
  for (int i = 0; i < 4; i++) {
    sum += ((uint64_t)h[i + 1] << (26 - 6 * i)) + read_word(key + 16 + 4 * i);
    for (int j = 0; j < 4; j++, sum >>= 8) tag[4 * i + j] = sum;
  }
}

uint8_t key[32] = {0x85, 0xd6, 0xbe, 0x78, 0x57, 0x55, 0x6d, 0x33, 0x7f, 0x44, 0x52,
                   0xfe, 0x42, 0xd5, 0x06, 0xa8, 0x01, 0x03, 0x80, 0x8a, 0xfb, 0x0d,
                   0xb2, 0xfd, 0x4a, 0xbf, 0xf6, 0xaf, 0x41, 0x49, 0xf5, 0x1b};
uint8_t message[34] = "Cryptographic Forum Research Group";
uint8_t tag[16];

void main(void) { poly1305(tag, message, sizeof message, key); }
