// Decides whether tainted bits can really differ from what they are in this run.
#pragma once

#include <ranges>

#include "terms.h"

namespace rvz::netlist {

// Z3, as follower.py offers it. If the question has a solution, that is written over the input.
enum Answer : u32 { kNo, kYes, kUnknown };
using Solver = Answer (*)(const char* question, u8* input);

class Questions {
 public:
  // `hidden` masks the bits of the input that are symbols.
  Questions(Terms& terms, Solver solver, std::span<const u8> input, const u8* hidden)
      : terms_(terms), solver_(solver), input_(input), hidden_(hidden) {}

  // For each tainted bit, the literal that holds when it is not what it is now.
  void add_changes(const Value& value, std::vector<Literal>& changes) const {
    for (u64 rest = value.taint; rest; rest &= rest - 1) {
      const u32 place = std::countr_zero(rest);
      changes.push_back(terms_.literal(value, place) ^ (value.bits >> place & 1));
    }
  }

  // Whether some input makes any of these hold. It is then in `witness`.
  Answer ask(const std::vector<Literal>& changes) {
    const std::vector<u32> cone = terms_.cone(changes);
    support = terms_.offsets(cone);
    for (u32 n = 0; n < kSamples; ++n) {
      draw(support);
      terms_.evaluate(cone, witness.data(), values_);
      if (std::ranges::any_of(changes, [&](Literal one) { return Terms::holds(one, values_); }))
        return kYes;
    }
    return solve(changes, cone);
  }

  // `changes` cannot hold, so their taint is false, and has spread from some earlier wire that is
  // constant too. This holds all of those, for another pass over the run.
  void hold_sources(const std::vector<Literal>& changes) {
    std::vector<Literal> wires = quiet_wires(changes);
    for (const Literal one : changes) terms_.hold(one / 2);
    std::erase_if(wires, [&](Literal one) { return std::ranges::count(changes, one); });
    wires.resize(std::min<size_t>(wires.size(), kMostWires));
    for (u32 round = 0; round < kRounds && !wires.empty(); ++round) {
      const std::vector<u32> cone = terms_.cone(wires);
      const Answer answer = solve(wires, cone);
      for (const Literal one : wires) answer == kNo ? terms_.hold(one / 2) : void();
      if (answer != kYes) return;
      terms_.evaluate(cone, witness.data(), values_);
      std::erase_if(wires, [&](Literal one) { return Terms::holds(one, values_); });
    }
  }

  std::vector<u8> witness;
  std::vector<u32> support;  // the bytes that the last call of `ask` was about
  u32 asked = 0;

 private:
  static constexpr u32 kSamples = 8, kRounds = 5, kMostWires = 64, kMostQuestions = 32,
                       kLargestCone = 100'000;

  void draw(const std::vector<u32>& offsets) {
    witness.assign(input_.begin(), input_.end());
    for (const u32 at : offsets) witness[at] ^= random_.next() & hidden_[at];
  }

  Answer solve(const std::vector<Literal>& changes, const std::vector<u32>& cone) {
    if (asked == kMostQuestions || cone.size() > kLargestCone) return kUnknown;
    ++asked;
    witness.assign(input_.begin(), input_.end());
    const Answer answer = solver_(terms_.question(changes).c_str(), witness.data());
    for (size_t at = 0; at < witness.size(); ++at)
      witness[at] = (witness[at] & hidden_[at]) | (input_[at] & ~hidden_[at]);
    return answer;
  }

  // The changes of the wires that no sample moves, and that lead to these through only such terms.
  // The earliest come first.
  std::vector<Literal> quiet_wires(const std::vector<Literal>& changes) {
    const std::vector<u32> cone = terms_.cone(changes);
    std::vector<u8> varies(terms_.size()), leads(terms_.size());
    std::vector<u64> present;
    terms_.evaluate(cone, input_.data(), present);
    for (u32 n = 0; n < 4 * kSamples; ++n) {
      draw(support);
      terms_.evaluate(cone, witness.data(), values_);
      for (const u32 number : cone) varies[number] |= values_[number] != present[number];
    }
    std::vector<Literal> found;
    for (const Literal one : changes) leads[one / 2] = true;
    for (const u32 number : cone | std::views::reverse) {
      if (!leads[number] || varies[number]) continue;
      terms_.operands(number, [&](u32 operand) { leads[operand] = true; });
      if (terms_.is_wire(number)) found.push_back(2 * number + present[number]);
    }
    return {found.rbegin(), found.rend()};
  }

  Terms& terms_;
  const Solver solver_;
  const std::span<const u8> input_;
  const u8* const hidden_;
  std::vector<u64> values_;
  Random random_;
};

}  // namespace rvz::netlist
