// The specification's expressions, as the lists of nodes that model.py packs.
#pragma once

#include <array>

#include "image.h"

namespace rvz {

// The operators are in the order of `arithmetic` in expressions.py. The leaves follow them.
enum class Primitive : u32 {
  kAdd,
  kSub,
  kAnd,
  kOr,
  kXor,
  kShl,
  kLshr,
  kAshr,
  kMul,
  kHighSigned,
  kHighMixed,
  kHighUnsigned,
  kSdiv,
  kUdiv,
  kSrem,
  kUrem,
  kEq,
  kUlt,
  kSlt,
  kIte,
  kConstant,
  kRs1,
  kRs2,
  kImm,
  kPc,
};

struct Node {
  Primitive primitive;
  u32 arguments[3];  // earlier nodes
  u64 value;         // of a constant
};

// On values of `xlen` bits. Only kIte has a third argument.
inline u64 exactly(u32 xlen, Primitive primitive, u64 a, u64 b, u64 c = 0) {
  using enum Primitive;
  __extension__ using Wide = __int128;
  __extension__ using UnsignedWide = unsigned __int128;
  const u64 all = low_bits(xlen), amount = b & (xlen - 1);
  const std::int64_t signed_a = signed_of(a, xlen), signed_b = signed_of(b, xlen);
  // clang-format off
  switch (primitive) {
    case kAdd: return (a + b) & all;
    case kSub: return (a - b) & all;
    case kAnd: return a & b;
    case kOr: return a | b;
    case kXor: return a ^ b;
    case kShl: return a << amount & all;
    case kLshr: return a >> amount;
    case kAshr: return signed_a >> amount & all;
    case kMul: return a * b & all;
    case kHighSigned: return Wide{signed_a} * signed_b >> xlen & all;
    case kHighMixed: return Wide{signed_a} * b >> xlen & all;
    case kHighUnsigned: return UnsignedWide{a} * b >> xlen;
    case kSdiv: return b ? Wide{signed_a} / signed_b & all : all;
    case kUdiv: return b ? a / b : all;
    case kSrem: return b ? Wide{signed_a} % signed_b & all : a;
    case kUrem: return b ? a % b : a;
    case kEq: return a == b;
    case kUlt: return a < b;
    case kSlt: return signed_a < signed_b;
    case kIte: return a ? b : c;
    default: throw std::logic_error("an expression has an unknown operator");
  }
  // clang-format on
}

struct Expression {
  std::vector<Node> nodes;

  // Over any kind of value. `operands` are rs1, rs2, the immediate and the pc.
  template <class Value, class Constant, class Apply>
  Value evaluate(const std::array<Value, 4>& operands, Constant constant, Apply apply) const {
    std::array<Value, 6> few{};
    std::vector<Value> many(nodes.size() > few.size() ? nodes.size() : 0);
    Value *values = many.empty() ? few.data() : many.data(), *next = values;
    for (const auto& [primitive, at, value] : nodes) {
      if (primitive < Primitive::kConstant) {
        *next = apply(primitive, values[at[0]], values[at[1]], values[at[2]]);
      } else if (primitive == Primitive::kConstant) {
        *next = constant(value);
      } else {
        *next = operands[u32(primitive) - u32(Primitive::kRs1)];
      }
      ++next;
    }
    return next[-1];
  }
};

}  // namespace rvz
