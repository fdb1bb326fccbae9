// The memory's end of one bus: seeded stalls, seeded latency, and a queue of responses.
//
// Timing depends on the seed, the cycle and the number of requests so far, never on an address or
// on data. It is plain data, so that a snapshot can copy it.
#pragma once

#include <algorithm>

#include "bus_memory.h"

namespace rvz {

struct Response {
  u64 due;
  u32 id;
  u8 data[kMaxTransfer];
  bool fails = false;
  u32 move = 0;  // its read's number on the tape
  bool operator==(const Response&) const = default;
};

class MemoryPort {
 public:
  static constexpr u32 kPeriod = 64;  // of the stalls, in cycles

  void relax(u32 latency) { stalls_ = 0, min_latency_ = latency, latencies_ = 1; }

  // `stalls` is the share of cycles in which no request is accepted, in sixteenths.
  void shape(u64 seed, u32 min_latency, u32 max_latency, u32 stalls) {
    random_ = {seed};
    min_latency_ = min_latency;
    latencies_ = max_latency - min_latency + 1;
    stalls_ = 0;
    for (u32 bit = 1; stalls && bit < 64; ++bit) stalls_ |= u64{random_.below(16) < stalls} << bit;
  }

  bool ready(u64 cycle) const { return !(stalls_ >> cycle % 64 & 1) && count_ < kDepth; }

  // For an adapter's own handshakes: four more bits, each set as often as `ready` is not.
  u32 more_stalls(u64 cycle) const {
    u32 bits = 0;
    for (u32 n = 0; stalls_ && n < 4; ++n) bits |= (stalls_ >> (cycle + 11 * n + 7) % 64 & 1) << n;
    return bits;
  }

  bool ever_stalls() const { return stalls_; }

  // The first cycle in which a response may be delivered.
  u64 next_due() const {
    u64 due = ~u64{0};
    for (u32 i = 0; i < count_; ++i) due = std::min(due, queue_[(head_ + i) % kDepth].due);
    return due;
  }

  Response& accept(u64 cycle, u32 id, bool fails) {
    Response& response = queue_[(head_ + count_++) % kDepth];
    response.due = cycle + min_latency_ + (latencies_ > 1 ? random_.below(latencies_) : 0);
    response.id = id, response.fails = fails, response.move = 0;
    return response;
  }

  // The response to deliver in this cycle, if any. Only a bus with ids gets them out of order.
  const Response* deliver(u64 cycle, bool any_order) {
    for (u32 i = 0; i < count_ && (any_order || i == 0); ++i) {
      if (queue_[(head_ + i) % kDepth].due > cycle) continue;
      for (; i > 0; --i) std::swap(queue_[(head_ + i) % kDepth], queue_[(head_ + i - 1) % kDepth]);
      --count_;
      return &queue_[head_++ % kDepth];
    }
    return nullptr;
  }

 private:
  static constexpr u32 kDepth = 8;

  Response queue_[kDepth] = {};
  u32 head_ = 0, count_ = 0, min_latency_ = 1, latencies_ = 1;
  u64 stalls_ = 0;
  Random random_;
};

}  // namespace rvz
