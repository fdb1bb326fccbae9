// What memory may hold, over all inputs: the image, but for what has been or may have been written.
#pragma once

#include <map>

#include "values.h"

namespace rvz {

// A register's worth of memory.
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

// It is kept in words of four bytes. A doubleword that is stored whole stays so until it is split.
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

  size_t size() const { return words_.size() + doubles_.size() + unknown_.size(); }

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
      return forget(address.lo & ~u64{3}, (address.end(size) + 3) & ~u64{3}, value.secret);
    }
    if (!linked_->find(address.lo, size, kWrite)) return;
    if (size == 8) {
      words_.erase(address.lo), words_.erase(address.lo + 4);
      doubles_[address.lo] = value;
      return;
    }
    const u64 at = address.lo & ~u64{3}, shift = 8 * (address.lo - at),
              mask = mask_of(size) << shift;
    split(at);
    Values word = part(value, 8 * size == value_bits, 0, size);
    if (size != 4) {
      const Values old = load_at(at, 4);
      const bool known = old.is_constant() && word.is_constant();
      word = known ? Values::of((old.lo & ~mask) | word.lo << shift) : Values{0, mask_of(4)};
      word.secret = old.secret || value.secret;
    }
    words_[at] = word;
  }

  template <class Visit>
  void for_each_word(Visit visit) {
    for (auto& entry : words_) visit(entry.second);
    for (auto& entry : doubles_) visit(entry.second);
  }

  // Returns whether this grew.
  bool join(const AbstractMemory& other, Join how) {
    bool grew = false;
    for (const auto& entry : other.words_) {
      grew |= split(entry.first);
      words_.try_emplace(entry.first, load_at(entry.first, 4));
    }
    for (const auto& [at, _] : other.doubles_) {
      if (!has_words(at)) {
        doubles_.try_emplace(at, load_at(at, 8));
        continue;
      }
      for (const u64 half : {at, at + 4}) words_.try_emplace(half, load_at(half, 4));
    }
    for (auto& [at, word] : words_) grew |= word.join(other.load_at(at, 4), how);
    for (auto& [at, word] : doubles_) grew |= word.join(other.load_at(at, 8), how);
    grew |= unknown_.add(other.unknown_);
    return secret_.add(other.secret_) || grew;
  }

 private:
  static u64 mask_of(u32 size) { return low_bits(8 * size); }

  // So many bytes of a value, from this offset. Only what fills a register stays a copy of it.
  static Values part(const Values& value, bool fills, u32 offset, u32 size) {
    if (fills) return value;
    Values some{0, mask_of(size)};
    if (value.is_constant()) {
      some = Values::of(value.lo >> 8 * offset & mask_of(size));
    } else if (size == 4 && !offset && value.hi <= mask_of(4)) {
      some.narrow_to(value);
    }
    some.secret = value.secret;
    return some;
  }

  bool has_words(u64 at) const { return words_.contains(at) || words_.contains(at + 4); }

  // Turns the doubleword that holds this address into two words. Returns whether there was one.
  bool split(u64 address) {
    const auto found = doubles_.find(address & ~u64{7});
    if (found == doubles_.end()) return false;
    for (const u32 half : {0, 4}) words_[found->first + half] = part(found->second, false, half, 4);
    doubles_.erase(found);
    return true;
  }

  // `address` is aligned.
  Values load_at(u64 address, u32 size) const {
    const bool fills = 8 * size == value_bits;
    if (const auto found = doubles_.find(address & ~u64{7}); found != doubles_.end())
      return part(found->second, fills, address % 8, size);
    if (size == 8 && has_words(address)) {
      const Values low = load_at(address, 4), high = load_at(address + 4, 4);
      const bool known = low.is_constant() && high.is_constant();
      Values both = known ? Values::of(high.lo << 32 | low.lo) : Values{};
      both.secret = low.secret || high.secret;
      return both;
    }
    if (const auto found = words_.find(address & ~u64{3}); found != words_.end())
      return part(found->second, fills, address % 4, size);

    Values loaded{0, mask_of(size)};
    if (unknown_.meets(address, u64{address} + size)) {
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
    for (const auto& [cells, size] : {std::pair{&words_, u64{4}}, {&doubles_, 8}}) {
      for (auto at = cells->lower_bound(first & -size); at != cells->end() && at->first < end;
           ++at) {
        if (at->second.secret) return true;
      }
    }
    return secret_.meets(first, end);
  }

  // Of whole words.
  void forget(u64 first, u64 end, bool secret) {
    if (first >= end) return;
    if (secret) secret_.add(first, end);
    for (auto at = doubles_.lower_bound(first & ~u64{7}); at != doubles_.end() && at->first < end;)
      split(at++->first);
    for (auto at = words_.lower_bound(first); at != words_.end() && at->first < end;) {
      if (at->second.secret) secret_.add(at->first, at->first + 4);
      at = words_.erase(at);
    }
    unknown_.add(first, end);
  }

  const Memory* linked_;
  std::map<u64, Values> words_, doubles_;  // no two overlap, and they precede the ranges
  Ranges unknown_, secret_;
};

}  // namespace rvz
