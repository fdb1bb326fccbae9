// Guest memory as a design's buses see it: by bus address, and with no faults.
#pragma once

#include <set>

#include "image.h"

namespace rvz {

constexpr u32 kMaxTransfer = 64;

class BusMemory : public Memory {
 public:
  // A defence's tables are on the data bus too, and are no part of a run's result.
  void load(const Image& image) {
    Memory::load(image);
    Image tables;
    if (image.tables.size) tables.regions = {image.tables};
    tables.segments = image.table_segments;
    tables_.load(tables);
    boot_ = image.boot;
    errors_ = image.bus_errors;
  }

  void reset(const u8* input) {
    Memory::reset(input);
    tables_.restore();
  }

  static u32 transfer(u32 log_size) { return std::clamp(1u << (log_size & 7), 4u, kMaxTransfer); }

  // Gives the aligned block of this size, and at least the whole word. What is unmapped, or is
  // fetched from data, reads as zero. `out` has room for kMaxTransfer bytes.
  void read(u32 bus_address, u32 log_size, u32 permission, u8* out) {
    const u32 size = transfer(log_size);
    std::memset(out, 0, kMaxTransfer);
    for (u32 at = 0; at < size; at += 4) {
      const u32 address = (bus_address & ~(size - 1)) + at, word = read_word(address, permission);
      std::memcpy(out + at, &word, 4);
      if (logging_) log_.insert({address, permission, word});
    }
  }

  // A write to what is unmapped or read-only is dropped.
  void write(u32 bus_address, u32 lanes, u32 data) {
    Memory& home = translate(tables_, bus_address) == kNowhere ? *this : tables_;
    const u32 address = translate(home, bus_address & ~3u);
    u8* bytes = home.find(address, 4, kWrite);
    if (!bytes) return;
    home.will_write(address, 4);
    for (u32 i = 0; i < 4; ++i) {
      if (lanes >> i & 1) bytes[i] = data >> 8 * i;
    }
  }

  // Whether the bus answers with an error, and so neither reads nor writes.
  bool fails(u32 bus_address) const {
    const auto is_in = [&](const Span& span) {
      return span.contains(translate(*this, bus_address));
    };
    return std::ranges::any_of(errors_, is_in);
  }

  bool is_writable(u32 bus_address) const { return find(translate(*this, bus_address), 1, kWrite); }

  u32 on_bus(u32 address) const {
    for (const Region& region : regions()) {
      if (const u32 at = address - region.address; at < region.size) return region.bus_address + at;
    }
    return kNowhere;
  }

  void log(bool on) { logging_ = on; }
  void clear_log() { log_.clear(); }

  // Whether each read in the log would give the same now.
  bool reads_as_logged() const {
    return std::all_of(log_.begin(), log_.end(), [&](const Read& then) {
      return read_word(then.bus_address, then.permission) == then.word;
    });
  }

 private:
  struct Read {
    u32 bus_address, permission, word;
    auto operator<=>(const Read&) const = default;
  };

  // No region holds a whole word that starts at the last byte of the address space.
  static constexpr u32 kNowhere = ~u32{0};

  static u32 translate(const Memory& memory, u32 bus_address) {
    for (const Region& region : memory.regions()) {
      u32 offset = bus_address - region.bus_address;
      if (offset < region.size) return region.address + offset;
    }
    return kNowhere;
  }

  u32 read_word(u32 bus_address, u32 permission) const {
    if (const u32 at = bus_address - boot_.address; at < boot_.bytes.size())
      return Reader(&boot_.bytes[at]).word();
    const u8* bytes = find(translate(*this, bus_address), 4, permission);
    if (!bytes) bytes = tables_.find(translate(tables_, bus_address), 4, permission);
    return bytes ? Reader(bytes).word() : 0;
  }

  Memory tables_;
  Segment boot_;
  std::vector<Span> errors_;
  std::set<Read> log_;
  bool logging_ = false;
};

}  // namespace rvz
