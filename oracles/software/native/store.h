// What memory may hold, over all inputs: the image, but for what has been or may have been written.
#pragma once

#include <map>

#include "values.h"

namespace rvz {

// Memory is kept in cells as wide as a register.
inline u32 cell() { return value_bits / 8; }
inline u64 cell_of(u64 address) { return address & -u64{cell()}; }

// Ranges of addresses.
class Ranges {
 public:
  size_t size() const { return ranges_.size(); }

  bool meets(u64 first, u64 end) const {
    return std::any_of(ranges_.begin(), ranges_.end(),
                       [&](const Range& range) { return first < range.end && range.first < end; });
  }

  // Both return whether this grew.
  bool add(u64 first, u64 end) {
    for (const Range& range : ranges_) {
      if (range.first <= first && end <= range.end) return false;
    }
    std::erase_if(ranges_, [&](const Range& range) {
      if (range.first > end || first > range.end) return false;
      first = std::min(range.first, first), end = std::max(range.end, end);
      return true;
    });
    ranges_.push_back({first, end});
    return true;
  }

  bool add(const Ranges& other) {
    bool grew = false;
    for (const Range& range : other.ranges_) grew |= add(range.first, range.end);
    return grew;
  }

 private:
  struct Range {
    u64 first, end;
  };

  std::vector<Range> ranges_;
};

class AbstractMemory {
 public:
  // The secrets are among the image's inputs. What is in `unknown` is public, and not as linked.
  AbstractMemory(const Image& image, const Memory& linked, const std::vector<Span>& secrets,
                 const std::vector<Span>& unknown)
      : linked_(&linked) {
    for (const Span& span : unknown) unknown_.add(span.address, u64{span.address} + span.size);
    for (const Span& span : image.inputs) unknown_.add(span.address, u64{span.address} + span.size);
    for (const Span& span : secrets) secret_.add(span.address, u64{span.address} + span.size);
  }

  size_t size() const { return words_.size() + unknown_.size(); }

  // Zero-extended. The access may be unmapped, and then gives 0 if it does not trap.
  Values load(const Values& address, u32 size, bool aligned) const {
    if (address.is_constant() && address.lo % size == 0 && !address.secret) {
      return load_at(address.lo, size);
    }
    Values loaded = size >= 4 && aligned ? table_at(address, size) : Values{0, mask_of(size)};
    loaded.secret = address.secret || has_secret(address.lo, address.end(size));
    return loaded;
  }

  void store(const Values& address, u32 size, Values value) {
    value.secret |= address.secret;
    if (!address.is_constant() || address.lo % size) {
      return forget(cell_of(address.lo), cell_of(address.end(size) - 1) + cell(), value.secret);
    }
    if (!linked_->find(address.lo, size, kWrite)) return;
    const u64 at = cell_of(address.lo), shift = 8 * (address.lo - at),
              mask = mask_of(size) << shift;
    Values word = value;
    if (size != cell()) {
      const Values old = load_at(at, cell());
      const bool known = old.is_constant() && value.is_constant();
      word = known ? Values::of((old.lo & ~mask) | (value.lo << shift & mask)) : Values{};
      word.secret = old.secret || value.secret;
    }
    words_[at] = word;
  }

  template <class Visit>
  void for_each_word(Visit visit) {
    for (auto& entry : words_) visit(entry.second);
  }

  // Returns whether this grew.
  bool join(const AbstractMemory& other, Join how) {
    bool grew = false;
    for (const auto& entry : other.words_)
      words_.try_emplace(entry.first, load_at(entry.first, cell()));
    for (auto& [at, word] : words_) grew |= word.join(other.load_at(at, cell()), how);
    grew |= unknown_.add(other.unknown_);
    return secret_.add(other.secret_) || grew;
  }

 private:
  static u64 mask_of(u32 size) { return low_bits(8 * size); }

  // `address` is aligned.
  Values load_at(u64 address, u32 size) const {
    const u64 mask = mask_of(size);
    Values loaded{0, mask};
    if (auto found = words_.find(cell_of(address)); found != words_.end()) {
      const Values& word = found->second;
      if (size == cell()) return word;
      if (word.is_constant()) loaded = Values::of(word.lo >> 8 * (address % cell()) & mask);
      loaded.secret = word.secret;
    } else if (unknown_.meets(address, u64{address} + size)) {
      loaded.secret = secret_.meets(address, u64{address} + size);
    } else {
      loaded.hi = 0;
      if (const u8* bytes = linked_->find(address, size, kRead))
        std::memcpy(&loaded.hi, bytes, size);
      loaded.lo = loaded.hi;
    }
    return loaded;
  }

  // A table of words may be a jump table.
  Values table_at(const Values& address, u32 size) const {
    const Values any{0, mask_of(size)};
    if (address.width() >= size * Values::kMaxMembers || address.hi >> 32) return any;
    std::vector<u64> found;
    for (u64 at = address.lo + -address.lo % size; at <= address.hi; at += size) {
      const Values word = load_at(at, size);
      if (!word.is_constant()) return any;
      found.push_back(word.lo);
    }
    return found.empty() ? any : Values::of(std::move(found));
  }

  bool has_secret(u64 first, u64 end) const {
    for (auto at = words_.lower_bound(cell_of(first)); at != words_.end() && at->first < end;
         ++at) {
      if (at->second.secret) return true;
    }
    return secret_.meets(first, end);
  }

  void forget(u64 first, u64 end, bool secret) {
    if (first >= end) return;
    if (secret) secret_.add(first, end);
    for (auto at = words_.lower_bound(first); at != words_.end() && at->first < end;) {
      if (at->second.secret) secret_.add(at->first, at->first + cell());
      at = words_.erase(at);
    }
    unknown_.add(first, end);
  }

  const Memory* linked_;
  std::map<u64, Values> words_;  // these take precedence over the ranges
  Ranges unknown_, secret_;
};

}  // namespace rvz
