// The lines of the inputs that a run has read, for a probe that loads only from those.
#pragma once

#include <set>

#include "bus_memory.h"

namespace rvz {

class LineList {
 public:
  void start(const Image& image, const BusMemory& memory) {
    lines_.clear();
    entries_.clear();
    const u32 base = image.inputs[0].address;  // the register block starts the data region
    base_ = memory.on_bus(base);
    for (const Region& region : image.regions) {
      if (region.address == base) address_ = base_ + region.size / 2 - kBytes;
    }
  }

  void note(const Image& image, u32 bus_address) {
    const u32 offset = (bus_address & -image.line_bytes) - base_;
    for (size_t i = 1; i < image.inputs.size(); ++i) {
      const u32 first = image.inputs[i].address - image.inputs[0].address;
      if (offset + image.line_bytes > first && offset < first + image.inputs[i].size)
        lines_.insert(offset);
    }
  }

  // From now on, memory shows the list. The stub takes four entries at a time.
  const std::vector<std::uint16_t>& publish() {
    entries_.assign(lines_.begin(), lines_.end());
    while (entries_.empty() || entries_.size() % 4) entries_.push_back(0);
    return entries_;
  }

  u32 bytes() const { return 2 * entries_.size(); }

  // Lays the list over a block that is read from memory.
  void show(u32 first, u32 size, u8* out) const {
    for (u32 at = 0; at < size && !entries_.empty(); at += 2) {
      if (const u32 offset = first + at - address_; offset < bytes())
        std::memcpy(out + at, &entries_[offset / 2], 2);
    }
  }

 private:
  static constexpr u32 kBytes = 0x1000;  // _LIST_BYTES in stubs.py
  u32 base_ = 0, address_ = 0;
  std::set<u32> lines_;
  std::vector<std::uint16_t> entries_;
};

}  // namespace rvz
