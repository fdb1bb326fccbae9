// Decides whether tainted bits can really differ from what they are in this run.
#pragma once

#include "simulation.h"

namespace rvz::netlist {

// Z3, as follower.py offers it. If the question has a solution, that is written over the input.
enum Answer : u32 { kNo, kYes, kUnknown };
using Solver = Answer (*)(const char* question, u8* input);

class Questions {
 public:
  // `hidden` masks the bits of the input that are symbols.
  Questions(const Terms& terms, Solver solver, std::span<const u8> input, const u8* hidden)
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

  // `changes` cannot hold, and yet their taint has come through registers, where it would spread.
  // So it is taken from the registers' bits that share such a constant term and are constant too.
  void sweep(const std::vector<Literal>& changes, const Circuit& circuit, Simulation& simulation) {
    std::vector<Literal> bits = changes;
    for (const Register& one : circuit.registers) add_changes(simulation[one.node], bits);
    std::vector<u32> cone = terms_.cone(bits);
    const std::vector<u8> is_suspect = suspects(changes, cone);
    std::erase_if(bits, [&](Literal one) { return !is_suspect[one / 2]; });
    for (u32 round = 0; round < kRounds && !bits.empty(); ++round) {
      const Answer answer = solve(bits, cone = terms_.cone(bits));
      if (answer == kUnknown) return;
      if (answer == kNo) return clear(bits, circuit, simulation);
      terms_.evaluate(cone, witness.data(), values_);
      std::erase_if(bits, [&](Literal one) { return Terms::holds(one, values_); });
    }
  }

  std::vector<u8> witness;
  std::vector<u32> support;  // the bytes that the last call of `ask` was about
  u32 asked = 0;

 private:
  static constexpr u32 kSamples = 8, kRounds = 4, kMostQuestions = 24, kLargestCone = 100'000;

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

  // The terms that samples leave as they are, and that rest on such a term of `changes`.
  std::vector<u8> suspects(const std::vector<Literal>& changes, const std::vector<u32>& cone) {
    std::vector<u8> varies(terms_.size()), is_marked(terms_.size());
    std::vector<u64> present;
    terms_.evaluate(cone, input_.data(), present);
    const std::vector<u32> offsets = terms_.offsets(cone);
    for (u32 n = 0; n < 2 * kSamples; ++n) {
      draw(offsets);
      terms_.evaluate(cone, witness.data(), values_);
      for (const u32 number : cone) varies[number] |= values_[number] != present[number];
    }
    for (const Literal one : changes) is_marked[one / 2] = true;
    for (auto number = cone.rbegin(); number != cone.rend(); ++number) {
      if (is_marked[*number])
        terms_.operands(*number, [&](u32 x) { is_marked[x] |= x && !varies[x]; });
    }
    for (const u32 number : cone)
      terms_.operands(number, [&](u32 x) { is_marked[number] |= is_marked[x]; });
    for (const u32 number : cone) is_marked[number] &= !varies[number];
    return is_marked;
  }

  void clear(std::vector<Literal>& constant, const Circuit& circuit, Simulation& simulation) const {
    std::ranges::sort(constant);
    for (const Register& one : circuit.registers) {
      Value value = simulation[one.node];
      simulation.terms->describe(value, [&](u32 place) {
        const Literal own = terms_.literal(simulation[one.node], place),
                      bit = value.bits >> place & 1;
        return std::ranges::binary_search(constant, own ^ bit) ? bit : own;
      });
      simulation.set(one.node, value);
    }
    simulation.settle();
  }

  const Terms& terms_;
  const Solver solver_;
  const std::span<const u8> input_;
  const u8* const hidden_;
  std::vector<u64> values_;
  Random random_;
};

}  // namespace rvz::netlist
