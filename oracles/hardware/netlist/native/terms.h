// How each tainted bit follows from the input's bytes.
//
// Logic is kept bit by bit, so that wiring makes no terms and a question holds only the bits that
// it is about. Arithmetic stays whole, so that it is expanded only if a question needs it.
#pragma once

#include <array>
#include <span>

#include "taint.h"

namespace rvz::netlist {

// Twice the number of a term of one bit, plus one if it is inverted.
using Literal = u32;
constexpr Literal kFalse = 0, kTrue = 1;

class Terms {
 public:
  Terms();

  Literal literal(const Value& value, u32 place) const {
    return value.taint >> place & 1 ? lists_[value.terms + place] : value.bits >> place & 1;
  }

  // Gives each tainted bit the literal that `of` has for its place. One that is constant loses its
  // taint.
  template <class Function>
  void describe(Value& value, Function of) {
    std::array<Literal, 64> list{};
    for (u64 rest = value.taint; rest; rest &= rest - 1) {
      const u32 place = std::countr_zero(rest);
      if (const Literal one = of(place); !is_constant_[one / 2]) {
        list[place] = one, is_wire_[one / 2] = true;
      } else {
        value.taint ^= u64{1} << place;
      }
    }
    value.terms = value.taint ? intern({list.data(), size_t(std::bit_width(value.taint))}) : 0;
  }

  void describe(Value& result, Op op, u32 width, const Value& a, const Value& b);
  Literal choice(Literal select, Literal low, Literal high);
  Literal input(u32 offset, u32 place);

  // All the terms that these rest on, in the order in which they were made.
  std::vector<u32> cone(std::span<const Literal> roots) const;
  // Of each term in a cone, by its number.
  void evaluate(const std::vector<u32>& cone, const u8* input, std::vector<u64>& values) const;
  static bool holds(Literal one, const std::vector<u64>& values) {
    return (values[one / 2] ^ one) & 1;
  }
  std::vector<u32> offsets(const std::vector<u32>& cone) const;  // of the input's bytes in it
  // In SMT-LIB: some of these hold. The input's bytes are `b0`, `b1` and so on.
  std::string question(std::span<const Literal> any) const;

  // Calls `visit` with the number of each term that this one is made from.
  template <class Visit>
  void operands(u32 number, Visit visit) const {
    const Term& term = terms_[number];
    if (term.kind == kBit) visit(term.a);
    if (term.kind == kAnd || term.kind == kXor) visit(term.a / 2), visit(term.b / 2);
    if (term.kind == kChoice) visit(term.a / 2), visit(term.b / 2), visit(term.c / 2);
    for (u32 n = 0; term.kind >= kAdd && n < term.c; ++n)
      visit(lists_[term.a + n] / 2), visit(lists_[term.b + n] / 2);
  }

  size_t size() const { return terms_.size(); }
  bool is_wire(u32 number) const { return is_wire_[number]; }  // and not a step within a cell
  // It has been proved to keep the value that it has in this run.
  void hold(u32 number) { is_constant_[number] = true; }

 private:
  // From `kInput` on they are words. Arithmetic has two lists and their width.
  enum Kind : u32 { kZero, kAnd, kXor, kChoice, kBit, kInput, kAdd, kSub, kMul };

  struct Term {
    Kind kind;
    u32 a, b, c;
    bool operator==(const Term&) const = default;
  };

  // Numbers by their items' hashes, with open addressing. Zero is no number.
  struct Index {
    std::vector<std::pair<u32, u32>> slots{1 << 12};
    size_t count = 0;
    template <class Matches, class Add>
    u32 find(u32 hash, Matches matches, Add add);
  };

  u32 make(const Term& term);
  u32 intern(std::span<const Literal> list);
  u32 whole(const Value& value, u32 width);
  Literal both(Literal a, Literal b);
  Literal differ(Literal a, Literal b);
  std::string joined(u32 list, u32 width) const;

  std::vector<Term> terms_;
  std::vector<u8> is_constant_{1}, is_wire_{0};
  std::vector<Literal> lists_;  // each follows its length
  Index known_terms_, known_lists_;
};

}  // namespace rvz::netlist
