// The interrupt lines. Each rises at its cycle, and stays high until the handler has been there.
#pragma once

#include "pins.h"

namespace rvz {

constexpr u32 kMaxCycles = 8;

// In cycles after the start marker, ascending.
struct Cycles {
  u32 count, at[kMaxCycles];
};

class Interrupts {
 public:
  void start(const Cycles& cycles) { cycles_ = cycles, next_ = 0; }
  void stop() { cycles_.count = 0, acknowledge(); }
  void acknowledge() { lines_ = 0; }

  u64 next() const { return next_ < cycles_.count ? cycles_.at[next_] : ~u32{0}; }
  bool is_due() const { return next_ < cycles_.count; }

  void offer(Vdut& top, u64 elapsed) {
    if (!Pins::timer(top) && !Pins::external(top)) return;
    for (; next() <= elapsed && is_due(); ++next_) lines_ |= 1 << next() % 2;
    set(Pins::timer(top), lines_ & (Pins::external(top) ? 1 : 3) ? 1 : 0);
    set(Pins::external(top), lines_ & (Pins::timer(top) ? 2 : 3) ? 1 : 0);
  }

 private:
  Cycles cycles_{};
  u32 next_ = 0, lines_ = 0;
};

}  // namespace rvz
