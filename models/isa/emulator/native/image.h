// A linked program and the memory it runs in. The model and the RTL testbench share this file, so
// that they agree on what an input is and on what a run leaves behind.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#define RVZ_EXPORT extern "C" __attribute__((visibility("default")))

namespace rvz {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

// SplitMix64's finaliser: a bijection in which every input bit reaches every output bit.
inline u64 scramble(u64 x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

constexpr u64 kGolden = 0x9e3779b97f4a7c15;

inline u64 mix(u64 digest, u64 value) { return scramble(digest + kGolden) ^ value; }

struct Random {
  u64 state = 0;
  u64 next() { return scramble(state += kGolden); }
  u32 below(u32 bound) { return static_cast<u32>((next() >> 32) * bound >> 32); }
};

inline u64 low_bits(u32 count) { return ~u64{0} >> (64 - count); }

inline std::int64_t signed_of(u64 value, u32 bits) {
  return std::int64_t(value << (64 - bits)) >> (64 - bits);
}

// Reads the little-endian words that the Python side packs.
class Reader {
 public:
  explicit Reader(const u8* data) : data_(data) {}

  u32 word() {
    u32 value;
    std::memcpy(&value, data_, 4);
    data_ += 4;
    return value;
  }

  u64 wide() {
    const u64 low = word();
    return low | u64{word()} << 32;
  }

  // A count, then that many records.
  template <class T>
  std::vector<T> list() {
    std::vector<T> items(word());
    if (!items.empty()) std::memcpy(items.data(), data_, items.size() * sizeof(T));
    data_ += items.size() * sizeof(T);
    return items;
  }

 private:
  const u8* data_;
};

enum Permission : u32 { kRead = 1, kWrite = 2, kExecute = 4 };

struct Span {
  u32 address, size;
  bool contains(u64 at) const { return at - address < size; }
};

struct Region {
  u32 address, size, permissions, bus_address;
  bool operator==(const Region&) const = default;
};

struct Segment {
  u32 address;
  std::vector<u8> bytes;
};

// A branch went to one target, so many times in a row.
struct Run {
  u32 target, count;
};

// What a core has of the privileged architecture. See Privileges in machine.py.
struct Privileges {
  u32 supervisor, paging, updates_pages, denies_first, pmp, checks_pages;
};

// Packed by Image.packed in image.py.
struct Image {
  u32 entry = 0, exit = 0, live_registers = 0;
  u32 xlen = 32;
  bool access_faults = false, misaligned_traps = false, wipes = false, sempe = false, cfi = false;
  u32 line_bytes = 0;
  Region io{}, tables{};
  std::vector<Region> regions;
  std::vector<Span> code, inputs;  // the first input span is the register block
  std::vector<u32> jump_targets, return_sites, secret_sites;  // the last are sorted
  std::vector<Segment> segments, table_segments;
  Segment boot;  // where a boot ROM jumps to, outside every region
  u32 input_size = 0;

  // The rest is for a program with actors.
  bool has_actors = false;
  Privileges privileges{};
  Span page_tables{};
  u32 observer_registers = 0;  // a bit for each that its code names
  std::vector<Span> observer_code, observer_data, bus_errors;

  Image() = default;
  explicit Image(Reader in) {
    entry = in.word();
    exit = in.word();
    live_registers = in.word();
    access_faults = in.word();
    misaligned_traps = in.word();
    wipes = in.word();
    xlen = in.word();
    sempe = in.word();
    cfi = in.word();
    line_bytes = in.word();
    io = {in.word(), in.word(), in.word(), in.word()};
    tables = {in.word(), in.word(), in.word(), in.word()};
    regions = in.list<Region>();
    code = in.list<Span>();
    inputs = in.list<Span>();
    jump_targets = in.list<u32>();
    return_sites = in.list<u32>();
    secret_sites = in.list<u32>();
    for (u32 n = in.word(); n > 0; --n) segments.push_back({in.word(), in.list<u8>()});
    for (u32 n = in.word(); n > 0; --n) table_segments.push_back({in.word(), in.list<u8>()});
    boot = {in.word(), in.list<u8>()};
    if ((has_actors = in.word())) {
      privileges = {in.word(), in.word(), in.word(), in.word(), in.word(), in.word()};
      page_tables = {in.word(), in.word()};
      observer_registers = in.word();
      observer_code = in.list<Span>();
      observer_data = in.list<Span>();
      bus_errors = in.list<Span>();
    }
    for (const Span& span : inputs) input_size += span.size;
    input_size += -input_size % word_bytes();
  }

  u32 word_bytes() const { return xlen / 8; }
};

constexpr u32 kNoTrap = ~u32{0};
constexpr u32 kHalted = kNoTrap - 1;  // trapped, on a design that cannot say why or where

// The architectural result of a run.
struct Outcome {
  u64 registers[32] = {};
  u64 memory = 0;
  u32 trap = kNoTrap, trap_pc = 0;
  u64 open = 0;  // see Outcome in native.py
};

// Guest memory that returns to the image's contents in time proportional to what a run wrote.
class Memory {
 public:
  static constexpr u64 kPage = 4096;

  // Whole pages that hold one or more regions.
  struct Bank {
    u64 address, size;
    bool executable;
    std::unique_ptr<u8, decltype(&std::free)> storage{nullptr, std::free};
    u8* bytes() const { return storage.get(); }
    u8* dirty() const { return storage.get() + size; }  // one flag a word
  };

  struct Word {
    u32 address, value;
  };

  bool has_map_of(const Image& image) const { return image.regions == regions_; }
  const std::vector<Region>& regions() const { return regions_; }
  const std::vector<Bank>& banks() const { return banks_; }

  void load(const Image& image) {
    restore();
    if (has_map_of(image)) {
      for (const Span& span : loaded_) std::memset(at(span.address), 0, span.size);
    } else {
      map(image.regions);
    }
    inputs_ = loaded_ = image.inputs;
    for (const Segment& segment : image.segments) {
      if (segment.bytes.empty()) continue;
      std::memcpy(at(segment.address), segment.bytes.data(), segment.bytes.size());
      loaded_.push_back({segment.address, static_cast<u32>(segment.bytes.size())});
    }
  }

  // Takes back what a run wrote.
  void restore() {
    for (const Saved& saved : saved_) {
      std::memcpy(saved.bytes, &saved.before, 4);
      *saved.dirty = 0;
    }
    saved_.clear();
  }

  // Starts a run: the image's contents, with `input` over its input spans.
  void reset(const u8* input) {
    restore();
    for (const Span& span : inputs_) {
      std::memcpy(at(span.address), input, span.size);
      input += span.size;
    }
  }

  // The bytes at `address`, if one region holds all of them and allows `permission`.
  u8* find(u64 address, u32 size, u32 permission) const {
    for (const View& view : views_) {
      u64 offset = address - view.region.address;
      if (offset < view.region.size) {
        bool allowed = (view.region.permissions & permission) == permission;
        return allowed && size <= view.region.size - offset ? view.bytes + offset : nullptr;
      }
    }
    return nullptr;
  }

  u8* at(u32 address) const { return find(address, 1, 0); }

  // Must precede every write.
  void will_write(u32 address, u32 size) {
    for (u64 at = address & ~3u; at < u64{address} + size; at += 4) remember(at);
  }

  // The words that differ from the start of the run.
  std::vector<Word> changes() const {
    std::vector<Word> words;
    for (const Saved& saved : saved_) {
      if (saved.now() != saved.before) words.push_back({saved.address, saved.now()});
    }
    return words;
  }

  // A digest of changes() that does not depend on the order of the writes.
  u64 digest() const {
    u64 sum = 0;
    for (const Saved& saved : saved_) {
      if (saved.now() != saved.before) sum += scramble(u64{saved.address} << 32 | saved.now());
    }
    return sum;
  }

 private:
  struct View {
    Region region;
    u8 *bytes, *dirty;
  };

  struct Saved {
    u32 address, before;
    u8 *bytes, *dirty;
    u32 now() const { return Reader(bytes).word(); }
  };

  void remember(u32 address) {
    for (const View& view : views_) {
      u32 offset = address - view.region.address;
      if (offset < view.region.size && !view.dirty[offset / 4]) {
        view.dirty[offset / 4] = 1;
        u8* bytes = view.bytes + offset;
        saved_.push_back({address, Reader(bytes).word(), bytes, view.dirty + offset / 4});
      }
    }
  }

  // `regions` are word-aligned, disjoint and in address order.
  void map(const std::vector<Region>& regions) {
    regions_ = regions;
    banks_.clear();
    views_.clear();
    for (const Region& region : regions) {
      u64 first = region.address & ~(kPage - 1);
      u64 end = (u64{region.address} + region.size + kPage - 1) & ~(kPage - 1);
      if (banks_.empty() || first >= banks_.back().address + banks_.back().size) {
        banks_.push_back({first, 0, false});
      }
      banks_.back().size = end - banks_.back().address;
      banks_.back().executable |= (region.permissions & kExecute) != 0;
    }
    for (Bank& bank : banks_) {
      bank.storage.reset(static_cast<u8*>(std::calloc(bank.size + bank.size / 4, 1)));
      if (!bank.storage) throw std::bad_alloc();
      for (const Region& region : regions) {
        u64 offset = region.address - bank.address;
        if (offset < bank.size) {
          views_.push_back({region, bank.bytes() + offset, bank.dirty() + offset / 4});
        }
      }
    }
  }

  std::vector<Region> regions_;
  std::vector<Bank> banks_;
  std::vector<View> views_;
  std::vector<Span> loaded_, inputs_;
  std::vector<Saved> saved_;
};

// Runs the body of an exported function. Returns null, or what went wrong.
template <class Body>
const char* guarded(Body body) {
  static thread_local std::string message;
  try {
    body();
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}

// Hands a list to Python, which copies it before the next call.
struct List {
  const void* items;
  u64 count;

  template <class T>
  static List of(const std::vector<T>& items) {
    return {items.data(), items.size()};
  }
};

}  // namespace rvz
