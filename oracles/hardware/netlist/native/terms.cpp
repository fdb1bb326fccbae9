#include "terms.h"

#include <utility>

namespace rvz::netlist {
namespace {

constexpr size_t kMostTerms = 1 << 21, kMostListed = 1 << 24;

std::string name(u32 number) { return "t" + std::to_string(number); }

std::string spelled(Literal one) {
  if (one <= kTrue) return one ? "#b1" : "#b0";
  return one % 2 ? "(bvnot " + name(one / 2) + ")" : name(one / 2);
}

std::string extract(u32 high, u32 low, u32 word) {
  return "((_ extract " + std::to_string(high) + " " + std::to_string(low) + ") " + name(word) +
         ")";
}

}  // namespace

Terms::Terms() : terms_{{kZero, 0, 0, 0}}, lists_{0} {}

template <class Matches, class Add>
u32 Terms::Index::find(u32 hash, Matches matches, Add add) {
  const auto slot_for = [&](u32 own, auto is_it) {
    size_t at = own & (slots.size() - 1);
    while (slots[at].second && !(slots[at].first == own && is_it(slots[at].second)))
      at = (at + 1) & (slots.size() - 1);
    return &slots[at];
  };
  if (2 * count > slots.size()) {
    for (const auto& old : std::exchange(slots, decltype(slots)(4 * slots.size()))) {
      if (old.second) *slot_for(old.first, [](u32) { return false; }) = old;
    }
  }
  auto* slot = slot_for(hash, matches);
  if (!slot->second) *slot = {hash, add()}, ++count;
  return slot->second;
}

u32 Terms::make(const Term& term) {
  if (terms_.size() > kMostTerms) throw Ended{Outcome::kTooLarge};
  const u32 hash = scramble(mix(u64{term.a} << 32 | term.b, u64{term.c} << 4 | term.kind));
  return known_terms_.find(
      hash, [&](u32 number) { return terms_[number] == term; },
      [&] {
        terms_.push_back(term), is_constant_.push_back(false), is_wire_.push_back(false);
        return u32(terms_.size() - 1);
      });
}

u32 Terms::intern(std::span<const Literal> list) {
  if (lists_.size() > kMostListed) throw Ended{Outcome::kTooLarge};
  u64 hash = 0;
  for (const Literal one : list) hash = (hash + one + 1) * kGolden;
  return known_lists_.find(
      hash >> 32,
      [&](u32 at) { return std::ranges::equal(list, std::span(&lists_[at], lists_[at - 1])); },
      [&] {
        lists_.push_back(list.size());
        lists_.insert(lists_.end(), list.begin(), list.end());
        return u32(lists_.size() - list.size());
      });
}

u32 Terms::whole(const Value& value, u32 width) {
  std::array<Literal, 64> list;
  for (u32 place = 0; place < width; ++place) list[place] = literal(value, place);
  return intern({list.data(), width});
}

Literal Terms::both(Literal a, Literal b) {
  if (a > b) std::swap(a, b);
  if (a == kFalse || a == (b ^ 1)) return kFalse;
  return a == kTrue || a == b ? b : 2 * make({kAnd, a, b, 0});
}

Literal Terms::differ(Literal a, Literal b) {
  if (a > b) std::swap(a, b);
  if (a <= kTrue || a / 2 == b / 2) return a ^ b;
  return 2 * make({kXor, a & ~1u, b & ~1u, 0}) + (a ^ b) % 2;
}

Literal Terms::choice(Literal select, Literal low, Literal high) {
  if (select % 2) select ^= 1, std::swap(low, high);
  if (select == kFalse || low == high) return low;
  if (low <= kTrue) return both(select, high ^ low) ^ low;
  if (high <= kTrue) return both(select ^ 1, low ^ high) ^ high;
  return 2 * make({kChoice, select, low, high});
}

Literal Terms::input(u32 offset, u32 place) {
  return 2 * make({kBit, make({kInput, offset, 0, 8}), place, 0});
}

void Terms::describe(Value& result, Op op, u32 width, const Value& a, const Value& b) {
  if (op == Op::kEq) {
    Literal all = kTrue;
    for (u64 rest = a.taint | b.taint; rest; rest &= rest - 1) {
      const u32 place = std::countr_zero(rest);
      all = both(all, differ(literal(a, place), literal(b, place)) ^ 1);
    }
    return describe(result, [&](u32) { return all; });
  }
  if (op == Op::kAdd || op == Op::kSub || op == Op::kMul) {
    if (op == Op::kSub && a == b) return void(result = {});
    if (op != Op::kMul && !b.most() && a.taint == result.taint) return void(result.terms = a.terms);
    const Kind kind = op == Op::kAdd ? kAdd : op == Op::kSub ? kSub : kMul;
    const u32 first = whole(a, width), word = make({kind, first, whole(b, width), width});
    return describe(result, [&](u32 place) { return 2 * make({kBit, word, place, 0}); });
  }
  describe(result, [&](u32 place) {
    const Literal x = literal(a, place), y = literal(b, place);
    return op == Op::kAnd ? both(x, y) : op == Op::kOr ? both(x ^ 1, y ^ 1) ^ 1 : differ(x, y);
  });
}

std::vector<u32> Terms::cone(std::span<const Literal> roots) const {
  std::vector<bool> is_met(terms_.size());
  std::vector<u32> found;
  const auto meet = [&](u32 number) {
    if (number && !is_met[number]) is_met[number] = true, found.push_back(number);
  };
  for (const Literal root : roots) meet(root / 2);
  for (size_t at = 0; at < found.size(); ++at) operands(found[at], meet);
  std::ranges::sort(found);
  return found;
}

void Terms::evaluate(const std::vector<u32>& cone, const u8* input,
                     std::vector<u64>& values) const {
  values.resize(terms_.size());
  for (const u32 number : cone) {
    const auto [kind, a, b, c] = terms_[number];
    u64 x = 0, y = 0;
    for (u32 n = 0; kind >= kAdd && n < c; ++n)
      x |= u64{holds(lists_[a + n], values)} << n, y |= u64{holds(lists_[b + n], values)} << n;
    values[number] = kind == kAnd      ? holds(a, values) && holds(b, values)
                     : kind == kXor    ? holds(a, values) != holds(b, values)
                     : kind == kChoice ? holds(holds(a, values) ? c : b, values)
                     : kind == kBit    ? values[a] >> b & 1
                     : kind == kInput  ? input[a]
                     : kind == kAdd    ? x + y
                     : kind == kSub    ? x - y
                                       : x * y;
  }
}

std::vector<u32> Terms::offsets(const std::vector<u32>& cone) const {
  std::vector<u32> found;
  for (const u32 number : cone) {
    if (terms_[number].kind == kInput) found.push_back(terms_[number].a);
  }
  return found;
}

// Neighbouring bits of one word are taken from it together.
std::string Terms::joined(u32 list, u32 width) const {
  std::string text;
  u32 parts = 0;
  for (u32 end = width, length = 1; end; end -= length, length = 1, ++parts) {
    const Literal top = lists_[list + end - 1];
    const Term& term = terms_[top / 2];
    const auto is_next = [&](Literal one) {
      return one % 2 == 0 && terms_[one / 2] == Term{kBit, term.a, term.b - length, 0};
    };
    const bool is_plain = term.kind == kBit && top % 2 == 0;
    while (is_plain && length < end && is_next(lists_[list + end - 1 - length])) ++length;
    text += " " + (is_plain ? extract(term.b, term.b + 1 - length, term.a) : spelled(top));
  }
  return parts > 1 ? "(concat" + text + ")" : text;
}

std::string Terms::question(std::span<const Literal> any) const {
  std::string declarations, text = "(assert ";
  const std::vector<u32> needed = cone(any);
  for (const u32 number : needed) {
    const auto [kind, a, b, c] = terms_[number];
    text += "(let ((" + name(number) + " ";
    if (kind == kInput) {
      text += "b" + std::to_string(a);
      declarations += "(declare-const b" + std::to_string(a) + " (_ BitVec 8))\n";
    } else if (kind == kBit) {
      text += extract(b, b, a);
    } else if (kind == kChoice) {
      text += "(ite (= #b1 " + spelled(a) + ") " + spelled(c) + " " + spelled(b) + ")";
    } else if (kind < kInput) {
      text += (kind == kAnd ? "(bvand " : "(bvxor ") + spelled(a) + " " + spelled(b) + ")";
    } else {
      text += kind == kAdd ? "(bvadd " : kind == kSub ? "(bvsub " : "(bvmul ";
      text += joined(a, c) + " " + joined(b, c) + ")";
    }
    text += "))\n";
  }
  text += "(or false";
  for (const Literal one : any) text += " (= #b1 " + spelled(one) + ")";
  return declarations + text + std::string(needed.size() + 2, ')');
}

}  // namespace rvz::netlist
