// What a run has reached in the netlist: for a campaign's report, and to guide its search.
#pragma once

#include "simulation.h"

namespace rvz::netlist {

class Probes {
 public:
  // The parts of the map of features, in bits. coverage.py has the same, behind the testbench's.
  static constexpr u32 kSelects = 0, kComparisons = 0x4000, kCounters = 0x8000, kTaints = 0xa000,
                       kBits = 0x10000;

  explicit Probes(const Circuit& circuit) : circuit_(&circuit), ways_(circuit.selects.size()) {
    start();
  }

  // Selects count from reset, and the others from here.
  void start() {
    distances_.assign(circuit_->comparisons.size(), 64);
    maxima_.assign(circuit_->counters.size(), 0);
    taints_.assign(circuit_->registers.size(), 0);
  }

  void sample_selects(const Simulation& now) {
    const Select* selects = circuit_->selects.data();
    const Value* values = now.state.nodes.data();
    for (u8& way : ways_) way |= 1 << (values[selects->node].bits >> selects->place & 1), ++selects;
  }

  // A comparison that is true by default, or in every run, shows nothing by that. So what counts is
  // how near its operands have come while they were not equal.
  void sample(const Simulation& now) {
    sample_selects(now);
    for (size_t n = 0; n < distances_.size(); ++n) {
      const Node& node = circuit_->nodes[circuit_->comparisons[n]];
      const u64 a = now[node.a].bits, b = now[node.b].bits;
      const u32 distance = node.op == Op::kEq ? std::popcount(a ^ b)
                                              : std::bit_width(std::max(a, b) - std::min(a, b));
      distances_[n] = std::min(distances_[n], distance - 1);
    }
    for (size_t n = 0; n < maxima_.size(); ++n)
      maxima_[n] = std::max(maxima_[n], now[circuit_->counters[n]].bits);
    for (size_t n = 0; n < taints_.size(); ++n)
      taints_[n] |= now[circuit_->registers[n].node].taint;
  }

  // `ways` gets two bits for each select, and `reached` one for each register and memory.
  void report(const Simulation& now, u8* features, u8* ways, u8* reached) const {
    const auto set = [](u8* map, u32 bit) { map[bit / 8] |= 1 << bit % 8; };
    for (u32 bit = 0; bit < 2 * ways_.size(); ++bit) {
      if (ways_[bit / 2] >> bit % 2 & 1)
        set(ways, bit), set(features, kSelects + bit % kComparisons);
    }
    for (u32 n = 0; n < distances_.size(); ++n) {
      for (u32 far = distances_[n]; far < 16; ++far)
        set(features, kComparisons + (16 * n + far) % (kCounters - kComparisons));
    }
    for (u32 n = 0; n < maxima_.size(); ++n) {
      const u32 step =
          maxima_[n] < 16 ? maxima_[n] : std::min<u32>(11 + std::bit_width(maxima_[n]), 31);
      for (u32 low = 1; low <= step; ++low)
        set(features, kCounters + (32 * n + low) % (kTaints - kCounters));
    }
    for (u32 n = 0; n < taints_.size() + now.state.taints.size(); ++n) {
      const u64 taint = n < taints_.size() ? taints_[n] : now.state.taints[n - taints_.size()];
      if (taint) set(reached, n);
      for (int bits = 0; bits < std::min(std::popcount(taint), 8); ++bits)
        set(features, kTaints + (8 * n + bits) % (kBits - kTaints));
    }
  }

 private:
  const Circuit* circuit_;
  std::vector<u8> ways_;
  std::vector<u32> distances_;
  std::vector<u64> maxima_, taints_;
};

}  // namespace rvz::netlist
