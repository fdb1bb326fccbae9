/* X25519, of RFC 7748, by the Montgomery ladder. main computes the first vector of its section 5.2.
 *
 * A field element is ten limbs of 26 and 25 bits in turn. Every operation carries, so that each
 * limb of its result is at most slightly over its width.
 */
#include <stdint.h>

typedef struct {
  uint32_t limb[10];
} Element;

static int width(int i) { return 26 - i % 2; }
static uint32_t full(int i) { return (1u << width(i)) - 1; }

/* What carries out of the top limb is worth 19, modulo 2^255 - 19. */
static void carry(Element* out, const uint64_t* columns) {
  uint64_t sum = 0;
#pragma GCC unroll 10
  for (int i = 0; i < 10; i++) {
    sum += columns[i];
    out->limb[i] = sum & full(i);
    sum >>= width(i);
  }
  sum = out->limb[0] + 19 * sum;
  out->limb[0] = sum & full(0);
  out->limb[1] += sum >> width(0);
}

static void add(Element* out, const Element* a, const Element* b) {
  uint64_t columns[10];
  for (int i = 0; i < 10; i++) columns[i] = a->limb[i] + b->limb[i];
  carry(out, columns);
}

/* Adding twice the modulus keeps each limb positive. */
static void subtract(Element* out, const Element* a, const Element* b) {
  uint64_t columns[10];
  for (int i = 0; i < 10; i++) columns[i] = a->limb[i] + 2 * (full(i) - 18 * !i) - b->limb[i];
  carry(out, columns);
}

static void multiply(Element* out, const Element* a, const Element* b) {
  uint64_t columns[10] = {0};
#pragma GCC unroll 10
  for (int i = 0; i < 10; i++) {
#pragma GCC unroll 10
    for (int j = 0; j < 10; j++) {
      uint32_t x = a->limb[i] << (i & j & 1), y = b->limb[j] * (i + j < 10 ? 1 : 19);
      columns[(i + j) % 10] += (uint64_t)x * y;
    }
  }
  carry(out, columns);
}

/* Raises to the power 2^255 - 21, whose only clear bits are numbers 2 and 4. */
static void invert(Element* out, const Element* a) {
  *out = *a;
  for (int bit = 253; bit >= 0; bit--) {
    multiply(out, out, out);
    if (bit != 2 && bit != 4) multiply(out, out, a);
  }
}

static void swap_if(uint32_t condition, Element* a, Element* b) {
  uint32_t mask = -condition;
  __asm__("" : "+r"(mask)); /* or the compiler may turn the mask back into a branch */
  for (int i = 0; i < 10; i++) {
    uint32_t difference = mask & (a->limb[i] ^ b->limb[i]);
    a->limb[i] ^= difference, b->limb[i] ^= difference;
  }
}

static void unpack(Element* out, const uint8_t* bytes) {
  for (int i = 0, at = 0; i < 10; i++) {
    out->limb[i] = 0;
    for (int bit = 0; bit < width(i); bit++, at++)
      out->limb[i] |= (bytes[at / 8] >> at % 8 & 1) << bit;
  }
}

/* An element is at least the modulus if adding 19 carries out of it. */
static void pack(uint8_t* bytes, const Element* a) {
  uint32_t excess = 19;
  for (int i = 0; i < 10; i++) excess = (a->limb[i] + excess) >> width(i);
  uint64_t sum = 19 * excess;
  for (int i = 0, bits = 0; i < 10; i++) {
    sum += (uint64_t)a->limb[i] << bits;
    for (bits += width(i); bits >= 8; bits -= 8, sum >>= 8) *bytes++ = sum;
  }
  *bytes = sum & 0x7f;
}

__attribute__((noinline)) void x25519(uint8_t* out, const uint8_t* scalar, const uint8_t* point) {
  static const Element a24 = {{121665}};
  Element u, x2 = {{1}}, z2 = {{0}}, x3, z3 = {{1}}, a, b, c, d, e;
  unpack(&u, point);
  x3 = u;

  uint32_t swapped = 0;
  for (int i = 254; i >= 0; i--) {
    uint32_t bit = i == 254 ? 1 : i < 3 ? 0 : scalar[i / 8] >> i % 8 & 1;
    swap_if(swapped ^ bit, &x2, &x3), swap_if(swapped ^ bit, &z2, &z3);
    swapped = bit;

    add(&a, &x2, &z2), subtract(&b, &x2, &z2);
    add(&c, &x3, &z3), subtract(&d, &x3, &z3);
    multiply(&d, &d, &a), multiply(&c, &c, &b);
    add(&x3, &d, &c), multiply(&x3, &x3, &x3);
    subtract(&z3, &d, &c), multiply(&z3, &z3, &z3), multiply(&z3, &z3, &u);
    multiply(&a, &a, &a), multiply(&b, &b, &b), subtract(&e, &a, &b);
    multiply(&x2, &a, &b);
    multiply(&z2, &e, &a24), add(&z2, &z2, &a), multiply(&z2, &z2, &e);
  }

  /* The scalar's last bit is clear, so nothing is left swapped. */
  invert(&a, &z2);
  multiply(&a, &a, &x2);
  pack(out, &a);
}

uint8_t scalar[32] = {
    0xa5, 0x46, 0xe3, 0x6b, 0xf0, 0x52, 0x7c, 0x9d, 0x3b, 0x16, 0x15, 0x4b, 0x82, 0x46, 0x5e, 0xdd,
    0x62, 0x14, 0x4c, 0x0a, 0xc1, 0xfc, 0x5a, 0x18, 0x50, 0x6a, 0x22, 0x44, 0xba, 0x44, 0x9a, 0xc4,
};
uint8_t point[32] = {
    0xe6, 0xdb, 0x68, 0x67, 0x58, 0x30, 0x30, 0xdb, 0x35, 0x94, 0xc1, 0xa4, 0x24, 0xb1, 0x5f, 0x7c,
    0x72, 0x66, 0x24, 0xec, 0x26, 0xb3, 0x35, 0x3b, 0x10, 0xa9, 0x03, 0xa6, 0xd0, 0xab, 0x1c, 0x4c,
};
uint8_t shared[32];

void main(void) { x25519(shared, scalar, point); }
