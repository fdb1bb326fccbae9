// What the attacker sees of one run: a digest for each channel and, on request, the same as events.
#pragma once

#include "image.h"

namespace rvz {

// These follow Observer in interface.py. Squashes and the words of `predictor_o` are for the
// explanation, and are never compared.
enum Channel : u32 {
  kBus,
  kTiming,
  kCache,
  kPredictor,
  kPorts,
  kTlb,
  kChannels,
  kSquash = kChannels,
  kPredictorWord
};

struct RtlEvent {
  u64 cycle, value;
  u32 channel, detail;
};

class Recorder {
 public:
  void start(u32 channels, bool keep_events) {
    channels_ = channels;
    keep_events_ = keep_events;
    events_.clear();
    std::fill_n(digests, kChannels, 0);
  }

  bool watches(Channel channel) const { return channels_ >> channel & 1; }

  // `detail` has at most 24 bits.
  void see(Channel channel, u64 cycle, u64 value, u32 detail = 0) {
    if (!watches(channel)) return;
    active |= u64{cycle > 1} << channel;  // every port is sampled in the first cycle
    digests[channel] = mix(digests[channel], value * kGolden + (cycle << 24 | detail));
    note(channel, cycle, value, detail);
  }

  // An observation port of any width is an event in each cycle in which it changes.
  template <class Signal>
  void sample(Channel channel, u64 cycle, const Signal* port) {
    if (!port || !watches(channel)) return;
    std::vector<u64>& last = last_[channel];
    if (cycle > 1 && std::memcmp(port, last.data(), sizeof *port) == 0) return;
    last.resize((sizeof *port + 7) / 8);
    std::memcpy(last.data(), port, sizeof *port);
    u64 value = 0;
    for (u64 word : last) value = sizeof *port > 8 ? mix(value, word) : word;
    see(channel, cycle, value);
    for (u32 n = 0; keep_events_ && channel == kPredictor && n < last.size(); ++n)
      note(kPredictorWord, cycle, last[n], n);
  }

  void note(Channel channel, u64 cycle, u64 value, u32 detail) {
    if (keep_events_) events_.push_back({cycle, value, channel, detail});
  }

  const std::vector<RtlEvent>& events() const { return events_; }

  u64 digests[kChannels] = {};
  u64 active = 0;  // the channels that have seen something happen, in any run

 private:
  u32 channels_ = 0;
  bool keep_events_ = false;
  std::vector<RtlEvent> events_;
  std::vector<u64> last_[kChannels];
};

}  // namespace rvz
