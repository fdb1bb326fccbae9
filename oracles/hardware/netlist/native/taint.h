// A word of the netlist along one run, and which of its bits other secrets could change.
//
// A bit without taint has its value for every secret. The rules are exact for one operation on
// unrelated operands, but for products.
#pragma once

#include <bit>

#include "circuit.h"

namespace rvz::netlist {

struct Value {
  u64 bits = 0, taint = 0;
  u32 terms = 0;  // with taint, and while terms are made: the list that has one for each bit

  bool operator==(const Value&) const = default;
  u64 least() const { return bits & ~taint; }
  u64 most() const { return bits | taint; }
};

inline u64 spread(u64 word, u32 place) { return -(word >> place & 1); }

inline Value blend(const Value& a, const Value& b, u64 select, u64 is_tainted) {
  const u64 either = a.taint | b.taint | (a.bits ^ b.bits);
  const u64 chosen = (a.taint & ~select) | (b.taint & select);
  return {(a.bits & ~select) | (b.bits & select), (is_tainted & either) | chosen};
}

inline u64 taint_of_product(const Value& a, const Value& b) {
  const int lowest = std::min(std::countr_zero(a.taint) + std::countr_zero(b.most()),
                              std::countr_zero(b.taint) + std::countr_zero(a.most()));
  if (lowest >= 64) return 0;
  return ~u64{0} << lowest &
         low_bits(std::min<u32>(std::bit_width(a.most()) + std::bit_width(b.most()), 64));
}

// For an operation on two words. The result is not cut to its width.
inline Value compute(Op op, const Value& a, const Value& b) {
  const u64 any = a.taint | b.taint;
  switch (op) {
    case Op::kAnd:
      return {a.bits & b.bits, any & a.most() & b.most()};
    case Op::kOr:
      return {a.bits | b.bits, any & ~a.least() & ~b.least()};
    case Op::kAdd:
      return {a.bits + b.bits, any | ((a.least() + b.least()) ^ (a.most() + b.most()))};
    case Op::kSub:
      return {a.bits - b.bits, any | ((a.most() - b.least()) ^ (a.least() - b.most()))};
    case Op::kMul:
      return {a.bits * b.bits, any ? taint_of_product(a, b) : 0};
    case Op::kEq:
      return {a.bits == b.bits, any && !((a.bits ^ b.bits) & ~any)};
    default:
      return {a.bits ^ b.bits, any};
  }
}

}  // namespace rvz::netlist
