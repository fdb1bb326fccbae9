// The specification's expressions, in the postfix form that model.py packs.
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
  u32 value;  // of a constant
};

// Only kIte has a third argument.
inline u32 exactly(Primitive primitive, u32 a, u32 b, u32 c = 0) {
  using enum Primitive;
  const std::int64_t signed_a = std::int32_t(a), signed_b = std::int32_t(b);
  // clang-format off
  switch (primitive) {
    case kAdd: return a + b;
    case kSub: return a - b;
    case kAnd: return a & b;
    case kOr: return a | b;
    case kXor: return a ^ b;
    case kShl: return a << (b & 31);
    case kLshr: return a >> (b & 31);
    case kAshr: return signed_a >> (b & 31);
    case kMul: return a * b;
    case kHighSigned: return signed_a * signed_b >> 32;
    case kHighMixed: return signed_a * std::int64_t{b} >> 32;
    case kHighUnsigned: return u64{a} * b >> 32;
    case kSdiv: return b ? signed_a / signed_b : ~u32{0};
    case kUdiv: return b ? a / b : ~u32{0};
    case kSrem: return b ? signed_a % signed_b : a;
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
    size_t end = nodes.size();
    return part(end, operands, constant, apply);
  }

 private:
  // The part that ends before `end`, which then moves to its start.
  template <class Value, class Constant, class Apply>
  Value part(size_t& end, const std::array<Value, 4>& operands, Constant constant,
             Apply apply) const {
    const auto [primitive, value] = nodes[--end];
    if (primitive == Primitive::kConstant) return constant(value);
    if (primitive > Primitive::kConstant) return operands[u32(primitive) - u32(Primitive::kRs1)];
    const Value third =
        primitive == Primitive::kIte ? part(end, operands, constant, apply) : Value{};
    const Value second = part(end, operands, constant, apply);
    return apply(primitive, part(end, operands, constant, apply), second, third);
  }
};

}  // namespace rvz
