// A contract as the model reads it. Packed by pack_contract in model.py.
#pragma once

#include <bit>

#include "decoder.h"

namespace rvz {

// These follow the order of their namesakes in contracts/contract.py and clause.py.
enum class Source : u32 {
  kPc,
  kTarget,
  kOutcome,
  kAddress,
  kRs1,
  kRs2,
  kResult,
  kOpcode,
  kDependencies,
  kRegisters,
  kClass,
  kSlice,
  kLevel,
};
enum class Property : u32 { kValue, kZero, kSign, kAlignment, kBitLength, kWeight, kLine };
enum class BtbTargets : u32 { kAny, kAddressTaken, kLandingPads };
enum class Forwarding : u32 { kWindow, kSinceFence, kWriteBuffer };
enum class RsbTargets : u32 { kAny, kCallSites, kCaller };
enum class Point : u32 { kBranch, kDirectJump, kIndirectJump, kReturn, kLoad, kTrap };
enum class Instead : u32 {
  kOtherWay,
  kStale,
  kForwarded,
  kValues,
  kNext,
  kJumpTargets,
  kReturnTargets,
  kDenied,
  kLeftover
};

// An execution clause. One that guesses values has a rule for each.
struct Rule {
  u32 clause, points;
  Instead instead;
  u32 value;

  bool applies(Point point) const { return points >> static_cast<u32>(point) & 1; }
};

struct Atom {
  Source source;
  Property property;
  u32 mask, wrong_paths = true;

  // As AFTERWARDS in exposure.py.
  bool is_afterwards() const { return source == Source::kResult || source >= Source::kSlice; }

  u64 apply(u64 value, const Image& image) const {
    value &= signed_of(mask, 32);
    switch (property) {
      case Property::kValue:
        return value;
      case Property::kZero:
        return value == 0;
      case Property::kSign:
        return value >> (image.xlen - 1);
      case Property::kAlignment:
        return value & 3;
      case Property::kBitLength:
        return std::bit_width(value);
      case Property::kWeight:
        return std::popcount(value);
      case Property::kLine:
        return value & -u64{image.line_bytes};
    }
    return value;
  }
};

struct Contract {
  u32 window = 0, nesting = 0;
  BtbTargets btb_targets = BtbTargets::kAny;
  RsbTargets rsb_targets = RsbTargets::kAny;
  Forwarding forwarding = Forwarding::kWindow;
  bool shadow_stack = false, both_paths = false, observer_data = false, passes_fences = false;
  bool forwards_denied = false;  // a load that traps may get its data all the same
  bool reads_stores = false;     // a load may get what an earlier store wrote or overwrote
  std::vector<Rule> rules;
  std::vector<Atom> initial;             // of each register, before the first instruction
  std::vector<std::vector<Atom>> atoms;  // by role, and then by Instruction::index

  Contract() = default;
  explicit Contract(Reader in) {
    window = in.word();
    nesting = in.word();
    btb_targets = BtbTargets{in.word()};
    rsb_targets = RsbTargets{in.word()};
    shadow_stack = in.word();
    forwarding = Forwarding{in.word()};
    both_paths = in.word();
    observer_data = in.word();
    passes_fences = in.word();
    rules = in.list<Rule>();
    for (const Rule& rule : rules) {
      reads_stores |= rule.instead == Instead::kStale || rule.instead == Instead::kForwarded;
      forwards_denied |= rule.instead == Instead::kDenied;
    }
    initial = in.list<Atom>();
    for (u32 n = in.word(); n > 0; --n) atoms.push_back(in.list<Atom>());
  }

  const std::vector<Atom>& atoms_of(u32 role, u32 index) const {
    return atoms[role * (atoms.size() / kRoles) + index];
  }

  Effect effect_of(const Instruction& one) const {
    return one.effect == Effect::kFence && passes_fences ? Effect::kCompute : one.effect;
  }

  bool stores_age() const { return forwarding == Forwarding::kWindow; }
};

}  // namespace rvz
