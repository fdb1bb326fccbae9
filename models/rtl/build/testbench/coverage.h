// What a class of runs has reached inside the design, for guiding a campaign. No verdict rests on
// it. A signal's number wraps around, so a large design's signals share their features.
#pragma once

#include <bit>
#include <cstddef>
#include <utility>

#include "Vdut__Syms.h"
#include "Vdut___024root.h"
#include "image.h"

namespace rvz {

class Coverage {
 public:
  // The map's parts, in bits. coverage.py has the same.
  static constexpr u32 kValues = 0, kChanges = 0x4000, kDeviations = 0x6000, kPairs = 0x8000,
                       kSquashes = 0xff80, kBits = 0x10000;

  Coverage() {
    struct Declared {
      u32 offset, count, stride, mask;
    };
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
#define RVZ_SIGNAL(member, count, mask) \
  {offsetof(Vdut__Syms, member), count, sizeof(std::declval<Vdut__Syms>().member) / count, mask},
    static const Declared declared[] = {
#include "signals.inc"
    };
#pragma GCC diagnostic pop
    for (const Declared& one : declared) {
      const u32 number = &one - declared, width = std::popcount(one.mask);
      const u32 flag = one.count == 1 && width <= 16 ? flags_++ : kNoFlag;
      for (u32 i = 0; i < one.count; ++i) {
        places_.push_back({one.offset + i * one.stride, one.mask});
        signals_.push_back({number % kSignals, width, flag});
      }
    }
    tallies_.resize(places_.size());
    changed_.resize(places_.size());
  }

  // A class's first run gives the states, and its second the signals that deviate from them.
  void start(u32 member) {
    member_ = member;
    cycle_ = 0;
    is_watching = member < 2;
    if (member == 0) seen_.clear();
  }

  // `seen` is a digest of the cycle's number, and of all that has been observable so far.
  void sample(const u8* state, u64 seen) {
    const size_t count = places_.size();
    if (member_ ? cycle_ == seen_.size() || seen_[cycle_] != seen : cycle_ == kMaxCycles) {
      is_watching = false;
      return;
    }
    if (history_.size() < (cycle_ + 2) * count) history_.resize((cycle_ + 2) * count);
    u32* now = &history_[(cycle_ + 1) * count];
    ++cycle_;
    if (member_) {
      for (size_t i = 0; i < count; ++i) tallies_[i] += read(state, i) != now[i];
      return;
    }
    seen_.push_back(seen);
    const u32* before = now - count;
    u32 changed = 0;
    for (size_t i = 0; i < count; ++i) {
      changed_[changed] = i;
      changed += (now[i] = read(state, i)) != before[i];
    }
    note_changes(before, now, changed);
  }

  void finish() {
    is_watching = false;
    if (member_ >= 2) return;
    high_[0] = high_[1] = 0;
    for (size_t i = 0; i < signals_.size(); ++i) {
      const u32 magnitude = std::min<u32>(std::bit_width(std::exchange(tallies_[i], 0)), 15);
      if (magnitude) set((member_ ? kDeviations : kChanges) + 16 * signals_[i].number + magnitude);
    }
  }

  // These cost nothing to watch, so every run counts.
  void note_squash(u32 kind) { set(kSquashes + kind); }

  void take(u8* out) {
    std::memcpy(out, map_, sizeof map_);
    std::memset(map_, 0, sizeof map_);
  }

  bool is_watching = false;

 private:
  static constexpr u32 kSignals = 512, kRows = 255, kNoFlag = ~0u;
  static constexpr size_t kMaxCycles = 4096;

  struct Place {
    u32 offset, mask;
  };

  // A flag is a narrow signal, taken as zero or not.
  struct Signal {
    u32 number, width, flag;
  };

  u32 read(const u8* state, size_t i) const {
    return Reader(state + places_[i].offset).word() & places_[i].mask;
  }

  void set(u32 bit) { map_[bit / 64] |= u64{1} << bit % 64; }

  // A narrow signal's value counts. Of a wider one, how full it is and how large.
  void note_changes(const u32* before, const u32* now, u32 changed) {
    u32 risen = 0;
    for (u32 n = 0; n < changed; ++n) {
      const u32 i = changed_[n], value = now[i];
      const Signal& signal = signals_[i];
      const u32 first = kValues + 32 * signal.number;
      ++tallies_[i];
      if (signal.width <= 5) {
        set(first + (value >> std::countr_zero(places_[i].mask)));
      } else if (signal.width <= 16) {
        set(first + std::popcount(value));
        set(first + 15 + std::bit_width(value));
      } else {
        set(first + (std::bit_width(value) + 1) / 2);
      }
      if (signal.flag == kNoFlag || (value && before[i])) continue;
      u64& word = high_[signal.flag / 64 % 2];
      word = (word & ~(u64{1} << signal.flag % 64)) | u64{value != 0} << signal.flag % 64;
      if (value) changed_[risen++] = signal.flag % kRows;
    }
    // Each flag that has risen, with each that is high in the same cycle.
    for (u32 n = 0; n < risen; ++n) {
      u64* row = map_ + kPairs / 64 + 2 * changed_[n];
      row[0] |= high_[0], row[1] |= high_[1];
    }
  }

  std::vector<Place> places_;
  std::vector<Signal> signals_;
  std::vector<u32> history_;  // a row of zeros, and then the first run's values in each cycle
  std::vector<u32> tallies_, changed_;
  std::vector<u64> seen_;
  u32 flags_ = 0, member_ = 0;
  size_t cycle_ = 0;
  u64 high_[2] = {}, map_[kBits / 64] = {};
};

}  // namespace rvz
