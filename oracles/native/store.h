// What memory may hold, over all inputs: the image, but for what has been or may have been written.
#pragma once

#include <map>

#include "values.h"

namespace rvz {

class AbstractMemory {
 public:
  AbstractMemory(const Image& image, const Memory& linked) : linked_(&linked) {
    for (const Span& span : image.inputs) unknown_.push_back({span.address, end_of(span)});
  }

  size_t size() const { return words_.size() + unknown_.size(); }

  // Zero-extended. The access may be unmapped, and then gives 0 if it does not trap.
  Values load(const Values& address, u32 size, bool aligned) const {
    const Values any{0, mask_of(size)};
    if (address.is_constant()) return address.lo % size ? any : load_at(address.lo, size);
    // A table of words may be a jump table.
    if (size != 4 || !aligned || address.width() >= 4 * Values::kMaxMembers) return any;
    std::vector<u32> found;
    for (u64 at = (u64{address.lo} + 3) & ~u64{3}; at <= address.hi; at += 4) {
      const Values word = load_at(at, 4);
      if (!word.is_constant()) return any;
      found.push_back(word.lo);
    }
    return found.empty() ? any : Values::of(std::move(found));
  }

  void store(const Values& address, u32 size, const Values& value) {
    if (!address.is_constant() || address.lo % size) {
      return forget(address.lo & ~3u, ((u64{address.hi} + size - 1) | 3) + 1);
    }
    if (!linked_->find(address.lo, size, kWrite)) return;
    const u32 at = address.lo & ~3u, shift = 8 * (address.lo & 3), mask = mask_of(size) << shift;
    Values word = value;
    if (size != 4) {
      const Values old = load_at(at, 4);
      const bool known = old.is_constant() && value.is_constant();
      word = known ? Values::of((old.lo & ~mask) | (value.lo << shift & mask)) : Values{};
    }
    words_[at] = word;
  }

  // Returns whether this grew.
  bool join(const AbstractMemory& other, bool widen) {
    bool grew = false;
    for (const auto& entry : other.words_) words_.try_emplace(entry.first, load_at(entry.first, 4));
    for (auto& [at, word] : words_) grew |= word.join(other.load_at(at, 4), widen);
    for (const Range& range : other.unknown_) grew |= add_unknown(range);
    return grew;
  }

 private:
  struct Range {
    u64 first, end;
  };

  static u64 end_of(const Span& span) { return u64{span.address} + span.size; }
  static u32 mask_of(u32 size) { return ~u32{0} >> (32 - 8 * size); }

  // `address` is aligned.
  Values load_at(u32 address, u32 size) const {
    const u32 mask = mask_of(size);
    if (auto found = words_.find(address & ~3u); found != words_.end()) {
      const Values& word = found->second;
      if (size == 4) return word;
      return word.is_constant() ? Values::of(word.lo >> 8 * (address & 3) & mask) : Values{0, mask};
    }
    for (const Range& range : unknown_) {
      if (address < range.end && range.first < u64{address} + size) return {0, mask};
    }
    u32 value = 0;
    if (const u8* bytes = linked_->find(address, size, kRead)) std::memcpy(&value, bytes, size);
    return Values::of(value);
  }

  void forget(u64 first, u64 end) {
    words_.erase(words_.lower_bound(first), end >> 32 ? words_.end() : words_.lower_bound(end));
    add_unknown({first, end});
  }

  bool add_unknown(Range added) {
    for (const Range& range : unknown_) {
      if (range.first <= added.first && added.end <= range.end) return false;
    }
    std::erase_if(unknown_, [&](const Range& range) {
      if (range.first > added.end || added.first > range.end) return false;
      added = {std::min(range.first, added.first), std::max(range.end, added.end)};
      return true;
    });
    unknown_.push_back(added);
    return true;
  }

  const Memory* linked_;
  std::map<u32, Values> words_;  // these take precedence over `unknown_`
  std::vector<Range> unknown_;
};

}  // namespace rvz
