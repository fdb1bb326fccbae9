/* The ChaCha20 stream cipher of RFC 8439. main encrypts the example of its section 2.4.2:
 *
 *     revizor run corpora/crypto/chacha20.c --dump ciphertext
 */
#include <stddef.h>
#include <stdint.h>

static uint32_t rotate(uint32_t word, int bits) { return word << bits | word >> (32 - bits); }

static uint32_t read_word(const uint8_t* bytes) {
  return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static void quarter_round(uint32_t* x, int a, int b, int c, int d) {
  x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 16);
  x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 12);
  x[a] += x[b], x[d] = rotate(x[d] ^ x[a], 8);
  x[c] += x[d], x[b] = rotate(x[b] ^ x[c], 7);
}

static void block(uint32_t* stream, const uint32_t* state) {
  for (int i = 0; i < 16; i++) stream[i] = state[i];
  for (int round = 0; round < 20; round += 2) {
    for (int i = 0; i < 4; i++) quarter_round(stream, i, 4 + i, 8 + i, 12 + i);
    for (int i = 0; i < 4; i++) {
      quarter_round(stream, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
  }
  for (int i = 0; i < 16; i++) stream[i] += state[i];
}

__attribute__((noinline)) void chacha20(uint8_t* out, const uint8_t* in, size_t length,
                                        const uint8_t* key, const uint8_t* nonce,
                                        uint32_t counter) {
  uint32_t state[16], stream[16];
  for (int i = 0; i < 4; i++) state[i] = read_word((const uint8_t*)"expand 32-byte k" + 4 * i);
  for (int i = 0; i < 8; i++) state[4 + i] = read_word(key + 4 * i);
  for (int i = 0; i < 3; i++) state[13 + i] = read_word(nonce + 4 * i);

  for (size_t i = 0; i < length; i++) {
    if (i % 64 == 0) {
      state[12] = counter++;
      block(stream, state);
    }
    out[i] = in[i] ^ (uint8_t)(stream[i % 64 / 4] >> i % 4 * 8);
  }
}

uint8_t key[32] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                   16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
uint8_t nonce[12] = {0, 0, 0, 0, 0, 0, 0, 0x4a, 0, 0, 0, 0};
uint8_t plaintext[114] =
    "Ladies and Gentlemen of the class of '99: If I could offer you only one tip for the future, "
    "sunscreen would be it.";
uint8_t ciphertext[sizeof plaintext];

/* Returns the first word of the ciphertext. */
uint32_t main(void) {
  chacha20(ciphertext, plaintext, sizeof plaintext, key, nonce, 1);
  return read_word(ciphertext);
}
