// Empties a core's data caches through its coherent port, where it has no instruction for that.
#pragma once

#include <set>

#include "pins.h"

namespace rvz {

class Evictor {
 public:
  // The core may now have this line.
  void note(u32 line) { lines_.insert(line); }

  // The stub asks until this is false.
  bool start() { return is_busy_ = !lines_.empty(); }

  // Call it while the clock is low, before and after the design is evaluated.
  void offer(Vdut& top) {
    if (!is_offered_ && is_busy_) line_ = *lines_.begin(), is_offered_ = true;
    set(Pins::evict(top), is_offered_);
    set(Pins::evict_address(top), line_);
  }

  void collect(Vdut& top) {
    if (!is_offered_ || !get(Pins::evicted(top))) return;
    lines_.erase(line_);
    is_offered_ = false;
    start();
  }

 private:
  std::set<u32> lines_;
  u32 line_ = 0;
  bool is_busy_ = false, is_offered_ = false;
};

}  // namespace rvz
