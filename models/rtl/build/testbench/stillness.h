// Finds out that a design only waits: that a cycle leaves its state as it was.
//
// The buses' `ready` inputs change all the while, so they are left out of the state. A cycle is
// known to change nothing for each combination of them with which one has changed nothing.
#pragma once

#include "instance.h"

namespace rvz {

class Stillness {
 public:
  void forget() { cycle_ = next_try_ = failures_ = 0; }
  void interrupt() { cycle_ = next_try_ = 0; }
  bool wants(u64 cycle) const { return cycle >= next_try_; }
  bool holds_for(u32 readiness) const { return known_ >> readiness & 1; }

  // Call it while the clock is low.
  void look(const Instance& instance, Vdut& top, u64 cycle, u32 readiness) {
    const u32 fetches = get(InstructionBus::ready(top)), data = get(DataBus::ready(top));
    set(InstructionBus::ready(top), 0), set(DataBus::ready(top), 0);
    if (cycle_ + 1 == cycle && instance.is_in(state_)) {
      known_ |= 1 << readiness_;
      failures_ = 0;
    } else {
      instance.save(state_);
      known_ = 0;
      // A design with a cycle counter is never still, and is tried less and less.
      if (++failures_ > kPatience && failures_ % 4 == 0) next_try_ = cycle + failures_;
    }
    set(InstructionBus::ready(top), fetches), set(DataBus::ready(top), data);
    cycle_ = cycle, readiness_ = readiness;
  }

  void pass(u64 cycles) { cycle_ += cycles; }

 private:
  static constexpr u64 kPatience = 64;

  std::vector<u8> state_;
  u64 cycle_ = 0, next_try_ = 0, failures_ = 0;
  u32 readiness_ = 0, known_ = 0;
};

}  // namespace rvz
