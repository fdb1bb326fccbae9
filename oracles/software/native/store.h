// What memory may hold, over all inputs: the image, but for what has been or may have been written.
#pragma once

#include <map>

#include "values.h"

namespace rvz {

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
    Values loaded = size == 4 && aligned ? table_at(address) : Values{0, mask_of(size)};
    loaded.secret = address.secret || has_secret(address.lo, u64{address.hi} + size);
    return loaded;
  }

  void store(const Values& address, u32 size, Values value) {
    value.secret |= address.secret;
    if (!address.is_constant() || address.lo % size) {
      return forget(address.lo & ~3u, ((u64{address.hi} + size - 1) | 3) + 1, value.secret);
    }
    if (!linked_->find(address.lo, size, kWrite)) return;
    const u32 at = address.lo & ~3u, shift = 8 * (address.lo & 3), mask = mask_of(size) << shift;
    Values word = value;
    if (size != 4) {
      const Values old = load_at(at, 4);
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
    for (const auto& entry : other.words_) words_.try_emplace(entry.first, load_at(entry.first, 4));
    for (auto& [at, word] : words_) grew |= word.join(other.load_at(at, 4), how);
    grew |= unknown_.add(other.unknown_);
    return secret_.add(other.secret_) || grew;
  }

 private:
  static u32 mask_of(u32 size) { return ~u32{0} >> (32 - 8 * size); }

  // `address` is aligned.
  Values load_at(u32 address, u32 size) const {
    const u32 mask = mask_of(size);
    Values loaded{0, mask};
    if (auto found = words_.find(address & ~3u); found != words_.end()) {
      const Values& word = found->second;
      if (size == 4) return word;
      if (word.is_constant()) loaded = Values::of(word.lo >> 8 * (address & 3) & mask);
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
  Values table_at(const Values& address) const {
    if (address.width() >= 4 * Values::kMaxMembers) return {};
    std::vector<u32> found;
    for (u64 at = (u64{address.lo} + 3) & ~u64{3}; at <= address.hi; at += 4) {
      const Values word = load_at(at, 4);
      if (!word.is_constant()) return {};
      found.push_back(word.lo);
    }
    return found.empty() ? Values{} : Values::of(std::move(found));
  }

  bool has_secret(u32 first, u64 end) const {
    for (auto at = words_.lower_bound(first & ~3u); at != words_.end() && at->first < end; ++at) {
      if (at->second.secret) return true;
    }
    return secret_.meets(first, end);
  }

  void forget(u32 first, u64 end, bool secret) {
    if (secret) secret_.add(first, end);
    for (auto at = words_.lower_bound(first); at != words_.end() && at->first < end;) {
      if (at->second.secret) secret_.add(at->first, u64{at->first} + 4);
      at = words_.erase(at);
    }
    unknown_.add(first, end);
  }

  const Memory* linked_;
  std::map<u32, Values> words_;  // these take precedence over the ranges
  Ranges unknown_, secret_;
};

}  // namespace rvz
