// Where the paths from a branch meet again: post-dominators within a function.
//
// An analysis that merges states there is precise. It is sound wherever it merges them, so this
// leaves out traps, and the targets of an indirect jump until they have been seen.
#pragma once

#include <map>
#include <set>
#include <utility>

#include "decoder.h"

namespace rvz {

class Joins {
 public:
  static constexpr u32 kReturn = 1;  // they meet only after the function

  Joins(const Image& image, const Memory& memory, Decoder& decoder)
      : image_(image),
        memory_(memory),
        decoder_(decoder),
        step_(decoder.is_misaligned(2) ? 4 : 2) {}

  void add_jump(u32 pc, u32 target) {
    if (jumps_[pc].insert(target).second) parent_.clear();
  }

  u32 of(const std::vector<u32>& addresses) {
    if (parent_.empty()) build();
    u32 common = kNone;
    for (u32 address : addresses) {
      const u32 node = node_at(address);
      if (parent_[node] != kNone) common = common == kNone ? node : meet(common, node);
    }
    return common == kNone ? kReturn : addresses_[common];
  }

  size_t work = 0;  // nodes visited

 private:
  static constexpr u32 kNone = ~u32{0};

  // Node 0 is the function's end, and also stands for what is not code.
  u32 node_at(u32 address) const {
    u32 first = 1;
    for (const Span& span : image_.code) {
      if (span.contains(address)) return first + (address - span.address) / step_;
      first += span.size / step_;
    }
    return 0;
  }

  std::vector<u32> successors(u32 pc) {
    const Instruction* instruction = decoder_.at(memory_, pc);
    if (!instruction || instruction->effect == Effect::kTrap) return {};
    const u32 next = pc + instruction->length, target = pc + instruction->imm;
    if (instruction->is_return()) return {kReturn};
    if (instruction->is_call()) return {next};
    if (instruction->effect == Effect::kBranch) return {next, target};
    if (instruction->effect == Effect::kJal) return {target};
    if (instruction->effect != Effect::kJalr) return {next};
    return {jumps_[pc].begin(), jumps_[pc].end()};
  }

  // The iterative algorithm of Cooper, Harvey and Kennedy, on the reversed graph.
  void build() {
    addresses_.assign(1, kReturn);
    for (const Span& span : image_.code) {
      for (u32 at = 0; at + step_ <= span.size; at += step_)
        addresses_.push_back(span.address + at);
    }
    const size_t count = addresses_.size();
    std::vector<std::vector<u32>> after(count), before(count);
    for (u32 node = 1; node < count; ++node) {
      for (u32 address : successors(addresses_[node])) {
        after[node].push_back(node_at(address));
        before[after[node].back()].push_back(node);
      }
    }

    std::vector<u32> order, stack{0};
    std::vector<bool> visited(count);
    number_.assign(count, 0);
    for (visited[0] = true; !stack.empty();) {
      std::vector<u32>& rest = before[stack.back()];
      if (rest.empty()) {
        number_[stack.back()] = order.size();
        order.push_back(stack.back());
        stack.pop_back();
        continue;
      }
      const u32 next = rest.back();
      rest.pop_back();
      if (!visited[next]) visited[next] = true, stack.push_back(next);
    }

    parent_.assign(count, kNone);
    parent_[0] = 0;
    for (bool changed = true; std::exchange(changed, false); work += count) {
      for (auto node = order.rbegin() + 1; node != order.rend(); ++node) {
        u32 common = kNone;
        for (u32 next : after[*node]) {
          if (parent_[next] != kNone) common = common == kNone ? next : meet(common, next);
        }
        changed |= std::exchange(parent_[*node], common) != common;
      }
    }
  }

  u32 meet(u32 a, u32 b) const {
    while (a != b) (number_[a] < number_[b] ? a : b) = parent_[number_[a] < number_[b] ? a : b];
    return a;
  }

  const Image& image_;
  const Memory& memory_;
  Decoder& decoder_;
  const u32 step_;  // between the addresses at which an instruction may start
  std::map<u32, std::set<u32>> jumps_;
  std::vector<u32> addresses_, number_, parent_;  // by node; `number_` is in postorder
};

}  // namespace rvz
