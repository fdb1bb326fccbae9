#include "inputs.h"

namespace rvz {
namespace {

constexpr u32 kBoundaries[16] = {0,          0,          1,          2,         31,  32,
                                 0x7f,       0x80,       0xff,       0x8000,    ~0u, ~1u,
                                 0x7fffffff, 0x80000000, 0x80000001, 0xffff0000};

// How the words of one input are drawn. With few distinct values, equality tests go both ways.
enum Style : u32 { kUniform, kMixed, kFewValues, kStyles };

u32 draw(u64 bits, u32 style, u32 salt) {
  u32 uniform = bits >> 32;
  u32 choices[4] = {uniform, uniform, kBoundaries[bits >> 2 & 15], uniform >> (bits >> 6 & 31)};
  if (style == kUniform) return uniform;
  if (style == kMixed) return choices[bits & 3];
  return bits & 1 ? kBoundaries[bits >> 2 & 3] : salt * ((bits >> 1 & 3) + 1);
}

// The upper half of an RV64 value. Half of them extend the lower one, as an `int` does.
u32 draw_upper(u64 bits, u32 style, u32 salt, u32 lower) {
  if (style == kUniform || (style == kMixed && bits >> 16 & 1)) return draw(bits, style, salt);
  return style == kFewValues ? lower * (lower > 2) : int(lower) >> 31;
}

void merge(u8* input, const u8* free, u32 offset, u32 value) {
  u32 mask = Reader(free + offset).word();
  u32 word = (Reader(input + offset).word() & ~mask) | (value & mask);
  std::memcpy(input + offset, &word, 4);
}

// Taint keeps every byte that an observation depends on at all. Often some of its bits can change
// all the same: those that a mask removes, or a comparison's margin. So a sibling also tries one.
void nudge(u8* input, const u8* free, u32 offset, Random& random) {
  u32 word = Reader(input + offset).word();
  u32 options[4] = {word ^ 1u << random.below(32), word ^ ~0u << random.below(32),
                    word + (random.below(2) ? 1 : -1), draw(random.next(), kMixed, 0)};
  merge(input, free, offset, options[random.below(4)]);
}

}  // namespace

void randomise(u8* input, const u8* free, u32 size, u32 xlen, Random& random) {
  const u32 style = random.below(kStyles), salt = random.next();
  Random local = random;
  for (u32 at = 0; at < size; at += xlen / 8) {
    const u32 lower = draw(local.next(), style, salt);
    merge(input, free, at, lower);
    if (xlen == 64) merge(input, free, at + 4, draw_upper(local.next(), style, salt, lower));
  }
  random = local;
}

u32 add_siblings(Model& model, u8* inputs, ModelResult* results, u32 count, const u8* free,
                 Random& random) {
  constexpr u32 kAttempts = 6;
  const u32 size = model.image().input_size;
  results[0] = model.run(inputs, true);
  if (results[0].status != Status::kEnded) return 1;

  std::vector<u8> hidden(size), mask;
  std::vector<u32> exposed_words;
  const u8* exposed = model.exposed().data();
  for (u32 at = 0; at < size; at += 4) {
    u32 free_bits = Reader(free + at).word(), exposed_bits = Reader(exposed + at).word();
    u32 hidden_bits = free_bits & ~exposed_bits;
    std::memcpy(&hidden[at], &hidden_bits, 4);
    if (free_bits & exposed_bits) exposed_words.push_back(at);
  }

  u32 members = 1;
  for (u32 wanted = 1; wanted < count; ++wanted) {
    u8* sibling = inputs + size_t{members} * size;
    bool bold = !exposed_words.empty() && random.below(2);
    mask = hidden;
    for (u32 attempt = 0; attempt < kAttempts; ++attempt) {
      std::memcpy(sibling, inputs, size);
      randomise(sibling, mask.data(), size, model.image().xlen, random);
      if (bold) nudge(sibling, free, exposed_words[random.below(exposed_words.size())], random);
      results[members] = model.run(sibling);
      if (results[members].status == Status::kEnded && results[members].trace == results[0].trace &&
          std::memcmp(sibling, inputs, size) != 0) {
        ++members;
        break;
      }
      // Taint misses what a store at another address would have overwritten: change less.
      for (u32 at = 0; !bold && at < size; at += 4) {
        if (random.below(2)) std::memset(&mask[at], 0, 4);
      }
      bold = false;
    }
  }
  return members;
}

}  // namespace rvz
