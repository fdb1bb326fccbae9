// What a word may be, over all inputs: an unsigned interval and, if they are few, its members.
#pragma once

#include <optional>

#include "decoder.h"

namespace rvz {

struct Values {
  static constexpr size_t kMaxMembers = 256;

  u32 lo = 0, hi = ~u32{0};
  std::shared_ptr<const std::vector<u32>> members = nullptr;  // sorted; code addresses need them

  static Values of(u32 value) { return {value, value}; }

  static Values of(std::vector<u32> list) {
    std::sort(list.begin(), list.end());
    list.erase(std::unique(list.begin(), list.end()), list.end());
    Values values{list.front(), list.back()};
    if (list.size() > 1 && list.size() <= kMaxMembers) {
      values.members = std::make_shared<const std::vector<u32>>(std::move(list));
    }
    return values;
  }

  bool is_constant() const { return lo == hi; }
  bool is_listed() const { return is_constant() || members; }
  u32 width() const { return hi - lo; }

  // Empty if there are too many.
  std::vector<u32> list() const {
    if (members) return *members;
    std::vector<u32> all;
    for (u32 i = 0; width() < kMaxMembers && i <= width(); ++i) all.push_back(lo + i);
    return all;
  }

  bool covers(const Values& other) const {
    if (!members) return lo <= other.lo && other.hi <= hi;
    const std::vector<u32> others = other.list();
    return !others.empty() &&
           std::includes(members->begin(), members->end(), others.begin(), others.end());
  }

  // Returns whether this grew. To widen is to give up, so that loops come to rest.
  bool join(const Values& other, bool widen) {
    if (covers(other)) return false;
    if (widen) {
      *this = {};
    } else if (is_listed() && other.is_listed()) {
      std::vector<u32> both = list();
      for (u32 value : other.list()) both.push_back(value);
      *this = of(std::move(both));
    } else {
      *this = {std::min(lo, other.lo), std::max(hi, other.hi)};
    }
    return true;
  }
};

// The result of a computing instruction at `pc`.
Values compute(const Instruction& instruction, u32 pc, const Values& a, const Values& b);

Values add(const Values& a, const Values& b);

// Narrows a branch's operands to those with which it goes one way. False if there are none.
bool assume(const Instruction& branch, bool taken, Values& a, Values& b);

}  // namespace rvz
