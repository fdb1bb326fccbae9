// Empties a core's data caches through its coherent port, where it has no instruction for that.
#pragma once

#include <set>
#include <vector>

#include "pins.h"

namespace rvz {

class Evictor {
 public:
  // The core may now have this line.
  void note(u32 line) { lines_.insert(line); }

  void spare(u32 first, u32 end) {
    lines_.erase(lines_.lower_bound(first), lines_.lower_bound(end));
  }

  // The stub asks until this is false.
  bool start() { return is_busy_ = !lines_.empty(); }

  // Call it while the clock is low, before and after the design is evaluated.
  void offer(Vdut& top) {
    if (is_busy_ && !is_offered_) {
      const auto next = asked_.empty() ? lines_.begin() : lines_.upper_bound(asked_.back());
      if ((is_offered_ = next != lines_.end())) asked_.push_back(*next);
    }
    set(Pins::evict(top), is_offered_);
    set(Pins::evict_address(top), is_offered_ ? asked_.back() : 0);
  }

  void collect(Vdut& top) {
    if (get(Pins::evict_ready(top))) is_offered_ = false;
    if (asked_.empty() || !get(Pins::evicted(top))) return;
    lines_.erase(asked_.front());  // only now, because evicting a line may read it
    asked_.erase(asked_.begin());
    start();
  }

 private:
  std::set<u32> lines_;
  std::vector<u32> asked_;  // and not yet answered, oldest first
  bool is_busy_ = false, is_offered_ = false;
};

}  // namespace rvz
