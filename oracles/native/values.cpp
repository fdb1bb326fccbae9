#include "values.h"

namespace rvz {
namespace {

using i32 = std::int32_t;
using i64 = std::int64_t;

constexpr u32 kSign = 1u << 31, kMax = ~u32{0};

// funct3, with 8 for the M extension, and 16 for sub and sra.
enum Function : u32 {
  kAdd,
  kSll,
  kSlt,
  kSltu,
  kXor,
  kSrl,
  kOr,
  kAnd,
  kMul,
  kMulh,
  kMulhsu,
  kMulhu,
  kDiv,
  kDivu,
  kRem,
  kRemu,
  kSub = 16 | kAdd,
  kSra = 16 | kSrl,
};

Function function_of(const Instruction& instruction) {
  const u32 funct3 = instruction.funct3();
  if (instruction.imm_is_second && funct3 != kSrl) return Function{funct3};
  return Function{funct3 | (instruction.word >> 25 & 1) << 3 | (instruction.word >> 30 & 1) << 4};
}

u32 exactly(Function function, u32 a, u32 b) {
  const i64 signed_a = i32(a), signed_b = i32(b);
  // clang-format off
  switch (function) {
    case kAdd: return a + b;
    case kSub: return a - b;
    case kSll: return a << (b & 31);
    case kSrl: return a >> (b & 31);
    case kSra: return signed_a >> (b & 31);
    case kSlt: return signed_a < signed_b;
    case kSltu: return a < b;
    case kXor: return a ^ b;
    case kOr: return a | b;
    case kAnd: return a & b;
    case kMul: return a * b;
    case kMulh: return signed_a * signed_b >> 32;
    case kMulhsu: return signed_a * i64{b} >> 32;
    case kMulhu: return u64{a} * b >> 32;
    case kDiv: return b ? signed_a / signed_b : kMax;
    case kDivu: return b ? a / b : kMax;
    case kRem: return b ? signed_a % signed_b : a;
    case kRemu: return b ? a % b : a;
  }
  // clang-format on
  throw std::logic_error("the analysis does not know an instruction of the table");
}

// Bounds that have not been reduced to 32 bits.
Values between(u64 lo, u64 hi) {
  return lo >> 32 == hi >> 32 ? Values{u32(lo), u32(hi)} : Values{};
}

Values roughly(Function function, const Values& a, const Values& b) {
  const u32 shift = b.lo & 31;
  switch (function) {
    case kAdd:
      return between(u64{a.lo} + b.lo, u64{a.hi} + b.hi);
    case kSub:
      return between(u64{a.lo} - b.hi, u64{a.hi} - b.lo);
    case kSll:
      return b.is_constant() ? between(u64{a.lo} << shift, u64{a.hi} << shift) : Values{};
    case kSra:
      if (a.hi >= kSign) return {};
      [[fallthrough]];
    case kSrl:
      return b.is_constant() ? Values{a.lo >> shift, a.hi >> shift} : Values{0, a.hi};
    case kSlt:
    case kSltu:
      return {0, 1};
    case kAnd:
      if (b.is_constant() && std::has_single_bit(-b.lo)) return {a.lo & b.lo, a.hi & b.lo};
      return {0, std::min(a.hi, b.hi)};
    case kXor:
    case kOr:
      return {0, u32((u64{1} << std::bit_width(a.hi | b.hi)) - 1)};
    case kMul:
      return between(u64{a.lo} * b.lo, u64{a.hi} * b.hi);
    case kDivu:
      return b.lo ? Values{a.lo / b.hi, a.hi / b.lo} : Values{};
    case kRemu:
      return {0, b.lo ? std::min(a.hi, b.hi - 1) : a.hi};
    default:
      return {};
  }
}

Values range_of(Function function, const Values& a, const Values& b) {
  if (a.is_constant() && b.is_constant()) return Values::of(exactly(function, a.lo, b.lo));
  if (!(a.members && b.is_constant()) && !(b.members && a.is_constant())) {
    return roughly(function, a, b);
  }
  std::vector<u32> results = a.members ? *a.members : *b.members;
  for (u32& x : results) x = a.members ? exactly(function, x, b.lo) : exactly(function, a.lo, x);
  return Values::of(std::move(results));
}

Values apply(Function function, const Values& a, const Values& b) {
  if (function == kAdd && b.hi == 0 && !b.secret) return a;
  Values result = range_of(function, a, b);
  // A mask of zero hides a secret. But a constant that is secret was chosen by one.
  const bool hidden = result.is_constant() && !(a.is_constant() && b.is_constant());
  result.secret = (a.secret || b.secret) && !hidden;
  return result;
}

bool restrict(Values& values, u32 lo, u32 hi) {
  lo = std::max(lo, values.lo), hi = std::min(hi, values.hi);
  if (lo > hi) return false;
  if (!values.members) return values = {lo, hi}, true;
  std::vector<u32> kept = *values.members;
  std::erase_if(kept, [&](u32 x) { return x < lo || x > hi; });
  return !kept.empty() && (values = Values::of(std::move(kept)), true);
}

bool exclude(Values& values, const Values& other) {
  if (!other.is_constant()) return true;
  if (values.lo == other.lo) return other.lo != kMax&& restrict(values, other.lo + 1, kMax);
  return values.hi != other.lo || restrict(values, 0, other.lo - 1);
}

bool assume_less(Values& a, Values& b, bool strictly) {
  if (strictly && (b.hi == 0 || a.lo == kMax)) return false;
  return restrict(a, 0, b.hi - strictly) && restrict(b, a.lo + strictly, kMax);
}

}  // namespace

Values compute(const Instruction& instruction, u32 pc, const Values& a, const Values& b) {
  constexpr u32 kLui = 0x37, kAuipc = 0x17;
  const u32 opcode = instruction.word & 0x7f, upper = instruction.word & ~0xfffu;
  if (opcode == kLui || opcode == kAuipc) return Values::of(upper + (opcode == kAuipc ? pc : 0));
  return apply(function_of(instruction), a, b);
}

Values extended(const Instruction& instruction, Values loaded) {
  if (loaded.is_constant()) {
    loaded.narrow_to(Values::of(instruction.extend(loaded.lo)));
  } else if (instruction.extend(loaded.hi) != loaded.hi) {
    loaded.narrow_to({});
  }
  return loaded;
}

bool divides(const Instruction& instruction) {
  constexpr u32 kRegisterForm = 0x33;
  const Function function = function_of(instruction);
  return (instruction.word & 0x7f) == kRegisterForm && kDiv <= function && function <= kRemu;
}

Values add(const Values& a, const Values& b) { return apply(kAdd, a, b); }

bool assume(const Instruction& branch, bool taken, Values& a, Values& b) {
  if (branch.rs1 == branch.rs2 || (a.is_constant() && b.is_constant())) {
    return branch.is_taken(a.lo, b.lo) == taken;
  }
  const u32 funct3 = branch.funct3();
  const bool holds = taken != (funct3 & 1);
  if (!(funct3 & 4)) {
    if (!holds) return exclude(a, b) && exclude(b, a);
    return restrict(a, b.lo, b.hi) && restrict(b, a.lo, a.hi);
  }
  // Within one half of the words, the signed order is the unsigned one.
  const bool one_half = std::max(a.hi, b.hi) < kSign || std::min(a.lo, b.lo) >= kSign;
  if (!(funct3 & 2) && !one_half) return true;
  return holds ? assume_less(a, b, true) : assume_less(b, a, false);
}

}  // namespace rvz
