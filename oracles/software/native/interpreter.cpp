// Abstract interpretation of a program over all of its inputs, for three questions.
//
// What is constant is executed, so loops with fixed counts are followed to their ends. Where an
// input decides, every way is followed to where they meet, and the states are merged there.
//
// Does a branch keep to a proposed trace? A state has each branch's position in its trace, which
// repeats. A trace is refuted if its branch may go elsewhere, or runs at an unknown position.
//
// What may a secret decide? Where the ways of a secret branch meet, whatever differs is secret.
// Before that, a value is public if the other way could compute it too.
//
// Is it safe under speculation? safety.h answers that, beside each step.
#include <functional>
#include <limits>
#include <ranges>

#include "joins.h"
#include "model.h"
#include "safety.h"

namespace rvz {

// These follow their namesakes in abstract.py.
enum Ending : u32 { kFinished, kUnknownJump, kOutOfSteps, kUnsafe };
enum Depends : u32 {
  kOutcome = 1,
  kAddress = 2,
  kTarget = 4,
  kRs1 = 8,
  kRs2 = 16,
  kResult = 32,
  kUnfollowed = 64
};
struct Verdict {
  Ending ending;
  u32 pc;
  Offence offence = Offence::kNone;
  u32 offender = 0, returns = 0, steps = 0;
};

struct Proposal {
  const Run* runs;
  u32 pc, size, refuted;
};

namespace {

struct Position {
  u32 run = 0, used = 0;
  bool operator==(const Position&) const = default;
};
constexpr Position kLost{~u32{0}, 0};

struct Frame {
  u32 function, top;
};

struct State {
  u32 pc;
  int depth;  // calls, less returns
  std::array<Values, 32> registers;
  AbstractMemory memory;
  std::vector<Position> positions;  // by proposal
  std::vector<Frame> frames = {};   // of the open calls
  std::optional<Speculative> speculative = {};

  size_t size() const { return registers.size() + memory.size() + positions.size() / 8; }

  bool join(const State& other, Join how) {
    bool grew = memory.join(other.memory, how);
    for (u32 reg = 1; reg < 32; ++reg) grew |= registers[reg].join(other.registers[reg], how);
    if (speculative) grew |= speculative->join(*other.speculative, how);
    for (size_t i = 0; i < positions.size(); ++i) {
      if (positions[i] != other.positions[i]) grew |= std::exchange(positions[i], kLost) != kLost;
    }
    return grew;
  }
};

// The paths from one fork, until they meet. One that comes to the fork again is in a loop.
struct Fork {
  u32 pc = 0, join = Joins::kReturn;
  int depth = 0, join_depth = 0;
  u64 doubt = 0;  // how many values the operands had at the last visit
  u32 idle_visits = 0;
  bool secret = false;
  u32 stack = 0;  // what is below this, no other way will read
  std::optional<State> invariant = {};
  std::vector<State> pending = {}, arrived = {};
};

class Analysis {
 public:
  Analysis(Model& model, Proposal* proposals, u32 count, u64 max_steps)
      : image_(model.image()),
        linked_(model.linked_memory()),
        decoder_(model.decoder()),
        joins_(image_, linked_, decoder_),
        proposals_(proposals),
        count_(count),
        max_steps_(max_steps) {
    for (u32 i = 0; i < count; ++i) {
      const Proposal& proposal = proposals[i];
      by_pc_[proposal.pc] = i;
      if (decode(proposal.pc).effect != Effect::kJalr) continue;
      for (u32 n = 0; n < proposal.size; ++n) joins_.add_jump(proposal.pc, proposal.runs[n].target);
    }
  }

  std::map<u32, u32> depends;  // by address
  // See Secrecy in abstract.py.
  std::set<std::array<u32, 2>> calls;
  std::set<std::array<u32, 3>> stored;

  // `in` has masks of the secret registers and of the narrow ones, each register's least and most,
  // the secret memory, and the unknown memory. With `bounds`, as Safety reads them, the run is
  // checked for that too.
  Verdict run(Reader in, const u8* bounds) {
    value_bits = image_.xlen;
    const u32 secrets = in.word(), narrow = in.word();
    std::array<Values, 32> registers;
    for (u32 reg = 0; reg < 32; ++reg) {
      registers[reg] = {in.wide(), in.wide(), nullptr, (secrets >> reg & 1) != 0};
    }
    const std::vector<Span> secret_memory = in.list<Span>();
    const AbstractMemory memory(image_, linked_, secret_memory, in.list<Span>());
    State start{image_.entry, 0, registers, memory, std::vector<Position>(count_)};
    start.frames.push_back({image_.entry, u32(registers[kSp].lo)});
    if (bounds) {
      safety_.emplace(image_, linked_, decoder_, max_steps_, Reader(bounds));
      start.speculative = {registers};
    }
    forks_.push_back({.join_depth = std::numeric_limits<int>::min(), .pending = {start}});
    split_lengths(forks_[0].pending, narrow);

    while (verdict_.ending == kFinished && (forks_.size() > 1 || !forks_[0].pending.empty())) {
      if (forks_.back().pending.empty()) {
        std::vector<State> arrived = std::move(forks_.back().arrived);
        const bool unmet = forks_.back().secret && arrived.size() > 1;
        forks_.pop_back();
        forks_.back().secret |= unmet;
        for (State& state : arrived) forks_.back().pending.push_back(std::move(state));
        continue;
      }
      State state = std::move(forks_.back().pending.back());
      forks_.back().pending.pop_back();
      while (step(state)) continue;
    }
    if (safety_)
      std::tie(verdict_.offence, verdict_.offender) = std::tie(safety_->offence, safety_->offender);
    verdict_.steps = std::min<u64>(steps_ + (safety_ ? safety_->steps : 0), ~u32{0});
    return verdict_;
  }

 private:
  // A loop whose count an input sets is followed round by round while that narrows the input, and
  // for a few rounds otherwise. After those, whatever changes in it may be anything.
  static constexpr u32 kIdleVisits = 32, kMaxForks = 256, kMaxStarts = 1 << 15, kSp = 2;
  static constexpr u64 kMaxDoubt = 1 << 21;

  // Intervals cannot relate a length to the pointers made from it, so each value gets its own run.
  static void split_lengths(std::vector<State>& starts, u32 narrow) {
    for (u32 reg = 0; reg < 32; ++reg) {
      if (narrow >> reg & 1) continue;
      const Values range = starts[0].registers[reg];
      if (range.is_constant() || range.width() >= kMaxStarts / starts.size()) continue;
      for (State& state : std::exchange(starts, {})) {
        for (u32 i = 0; i <= range.width(); ++i) {
          state.registers[reg] = Values::of(range.lo + i);
          starts.push_back(state);
        }
      }
    }
  }

  const Instruction& decode(u32 pc) { return instruction_at(decoder_, linked_, pc); }

  bool give_up(Ending ending, u32 pc) { return verdict_ = {ending, pc}, false; }

  // Returns whether `state` goes on.
  bool step(State& state) {
    const u32 pc = state.pc;
    verdict_.returns |= pc == image_.exit;
    if (pc == image_.exit || !decoder_.at(linked_, pc)) return false;
    if (++steps_ + joins_.work > max_steps_) return give_up(kOutOfSteps, pc);
    for (const Fork& fork : forks_) {
      if (state.depth < fork.join_depth || (state.depth == fork.join_depth && pc == fork.join)) {
        return arrive(state), false;
      }
    }

    const Instruction instruction = decode(pc);
    if (safety_) depends.try_emplace(pc);
    if (safety_ && !speculate(state, instruction)) return give_up(kUnsafe, pc);
    const Values &a = state.registers[instruction.rs1], imm = Values::of(instruction.imm);
    const Values& b = instruction.imm_is_second ? imm : state.registers[instruction.rs2];
    switch (instruction.effect) {
      case Effect::kCompute:
        if (a.secret) depends[pc] |= kRs1;
        if (b.secret) depends[pc] |= kRs2;
        if (instruction.rd) state.registers[instruction.rd] = compute(instruction, pc, a, b);
        if (instruction.declassifies()) state.registers[instruction.rs1].secret = false;
        break;
      case Effect::kLoad:
      case Effect::kAtomic:
      case Effect::kStore:
        if (!access(state, instruction, add(a, imm), b)) return false;
        break;
      case Effect::kBranch:
        return branch(state, instruction);
      case Effect::kJal:
        return !decoder_.is_misaligned(instruction.imm) &&
               go(state, instruction, pc + instruction.imm);
      case Effect::kJalr:
        return jump(state, instruction);
      case Effect::kFence:
        break;
      case Effect::kTrap:
        if (!instruction.aborts()) depends[pc] |= kUnfollowed;
        return false;
      default:
        throw std::runtime_error("the analysis does not know level-offset instructions");
    }
    state.pc += instruction.length;
    return true;
  }

  // Where the sequential state is about to go.
  std::vector<u32> successors(const State& state, const Instruction& instruction) {
    const Values &a = state.registers[instruction.rs1], &b = state.registers[instruction.rs2];
    std::vector<u32> found{state.pc + instruction.length};
    if (instruction.effect == Effect::kJalr) return targets_of(state, instruction);
    if (instruction.effect == Effect::kJal) found = {u32(state.pc + instruction.imm)};
    if (instruction.effect == Effect::kTrap ||
        traps(instruction, add(a, Values::of(instruction.imm))))
      found.clear();
    if (instruction.effect == Effect::kBranch) {
      found.clear();
      for (bool taken : {false, true}) {
        Values x = a, y = b;
        if (assume(instruction, taken, x, y))
          found.push_back(state.pc + (taken ? instruction.imm : instruction.length));
      }
    }
    std::erase_if(found, [&](u32 target) { return decoder_.is_misaligned(target); });
    return found;
  }

  // Takes the speculative state across an instruction, and down the ways that only it can go.
  bool speculate(State& state, const Instruction& instruction) {
    Speculative& loose = *state.speculative;
    if (instruction.effect == Effect::kFence)
      return loose = {state.registers, {}, loose.calls}, true;
    if (instruction.effect == Effect::kCompute)
      return safety_->step(loose, state.memory, instruction, state.pc);

    const std::vector<u32> right = successors(state, instruction),
                           ways = safety_->ways(loose, instruction, state.pc);
    if (ways.empty() || (instruction.is_return() && right != ways))
      return safety_->fail(Offence::kUnfollowed, state.pc);
    if (!safety_->step(loose, state.memory, instruction, state.pc)) return false;
    const bool guesses = instruction.effect == Effect::kBranch;
    for (u32 way : ways) {
      const bool is_wrong = std::ranges::find(right, way) == right.end();
      if (is_wrong && (guesses || loose.astray) && !safety_->stray(way, loose, state.memory))
        return false;
    }
    loose.astray |= guesses && right.size() > 1;
    if (instruction.effect == Effect::kStore) {
      const Values address = add(state.registers[instruction.rs1], Values::of(instruction.imm));
      const Values word =
          Values::of(cell_of(address.lo));  // any other store forgets what was there
      if (address.is_constant())
        loose.buffer.add(word, cell(), state.memory.load(word, cell(), true));
    }
    return true;
  }

  bool traps(const Instruction& instruction, const Values& address) const {
    const bool is_store = instruction.writes();
    if (!address.is_constant() || !instruction.is_access()) return false;
    const bool allowed = linked_.find(address.lo, instruction.detail, is_store ? kWrite : kRead);
    return ((image_.misaligned_traps || instruction.is_atomic()) &&
            address.lo % instruction.detail) ||
           (image_.access_faults && !allowed);
  }

  bool access(State& state, const Instruction& instruction, const Values& address,
              const Values& data) {
    const u32 size = instruction.detail;
    if (traps(instruction, address)) return depends[state.pc] |= kUnfollowed, false;
    if (address.secret) depends[state.pc] |= kAddress;
    Values loaded, stored = data;
    if (instruction.effect != Effect::kStore) {
      loaded = extended(instruction, state.memory.load(address, size, image_.misaligned_traps));
      if (loaded.secret) depends[state.pc] |= kResult;
    }
    if (instruction.effect == Effect::kAtomic) {
      stored = {.secret = loaded.secret || data.secret};
      if (instruction.operation->is_open) loaded = {0, 1};
    }
    if (instruction.writes()) {
      auto open = std::find_if(forks_.rbegin(), forks_.rend(), std::mem_fn(&Fork::secret));
      stored.secret |=
          open != forks_.rend() && (instruction.rs1 != kSp || address.hi >= open->stack);
      if (stored.secret && instruction.rs1 != kSp) note_secret(state, address, size);
      state.memory.store(address, size, stored);
    }
    if (instruction.rd) state.registers[instruction.rd] = loaded;
    return true;
  }

  void note_secret(const State& state, const Values& address, u32 size) {
    if (address.lo >> 32) return;
    const u32 first = address.lo, last = std::min<u64>(address.end(size) - 1, ~u32{0});
    u32 bottom = state.registers[kSp].lo;
    if (first < bottom) stored.insert({0, first, std::min(last, bottom - 1)});
    for (const Frame& frame : state.frames | std::views::reverse) {
      if (first < frame.top && bottom <= last && bottom < frame.top) {
        stored.insert({frame.function, std::max(first, bottom) - frame.top,
                       std::min(last, frame.top - 1) - frame.top});
      }
      bottom = frame.top;
    }
  }

  bool branch(State& state, const Instruction& instruction) {
    const u32 targets[2] = {state.pc + instruction.length, u32(state.pc + instruction.imm)};
    const std::vector<u32>& marked = image_.secret_sites;
    const bool secret = state.registers[instruction.rs1].secret ||
                        state.registers[instruction.rs2].secret ||
                        std::binary_search(marked.begin(), marked.end(), state.pc);
    auto way = [&](State& side, bool taken, bool narrow) {
      Values a = side.registers[instruction.rs1], b = side.registers[instruction.rs2];
      if (decoder_.is_misaligned(targets[taken])) return false;
      if (secret) return true;  // a defence runs both ways, and neither learns anything
      if (!assume(instruction, taken, a, b)) return false;
      if (narrow) {
        side.registers[instruction.rs1].narrow_to(a);
        side.registers[instruction.rs2].narrow_to(b);
      }
      return true;
    };
    const bool falls = way(state, false, false), jumps = way(state, true, false);
    if (secret) depends[state.pc] |= kOutcome;
    if (!falls || !jumps) return (falls || jumps) && go(state, instruction, targets[jumps]);

    const u64 doubt = std::min(state.registers[instruction.rs1].width(), kMaxDoubt) +
                      std::min(state.registers[instruction.rs2].width(), kMaxDoubt);
    if (!fork(state, {targets[0], targets[1]}, state.depth, doubt, secret)) return false;
    for (bool taken : {false, true}) {
      State side = state;
      if (way(side, taken, true) && go(side, instruction, targets[taken])) {
        forks_.back().pending.push_back(std::move(side));
      }
    }
    return false;
  }

  // Those that do not trap.
  std::vector<u32> targets_of(const State& state, const Instruction& jalr) {
    std::vector<u32> targets = targets_in(add(state.registers[jalr.rs1], Values::of(jalr.imm)));
    if (targets.empty()) give_up(kUnknownJump, state.pc);
    std::erase_if(targets, [&](u32 target) { return decoder_.is_misaligned(target); });
    targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
    if (jalr.is_indirect() && !jalr.is_call()) {
      for (u32 target : targets) joins_.add_jump(state.pc, target);
    }
    return targets;
  }

  bool jump(State& state, const Instruction& instruction) {
    const bool secret = state.registers[instruction.rs1].secret;
    if (secret) depends[state.pc] |= kTarget;
    const std::vector<u32> targets = targets_of(state, instruction);
    if (targets.size() < 2) return !targets.empty() && go(state, instruction, targets[0]);
    if (!fork(state, targets, depth_after(state, instruction), kMaxDoubt, secret)) return false;
    for (u32 target : targets_of(state, instruction)) {  // widening may have added some
      State side = state;
      go(side, instruction, target);
      forks_.back().pending.push_back(std::move(side));
    }
    return false;
  }

  static int depth_after(const State& state, const Instruction& instruction) {
    return state.depth + instruction.is_call() - instruction.is_return();
  }

  // Takes one outcome of a transfer, and holds it against the proposal.
  bool go(State& state, const Instruction& instruction, u32 target) {
    if (auto found = by_pc_.find(state.pc); found != by_pc_.end()) {
      Proposal& proposal = proposals_[found->second];
      Position& at = state.positions[found->second];
      proposal.refuted |= at == kLost || proposal.runs[at.run].target != target;
      if (!proposal.refuted && ++at.used == proposal.runs[at.run].count) {
        at = {(at.run + 1) % proposal.size, 0};
      }
    }
    if (instruction.rd) state.registers[instruction.rd] = Values::of(state.pc + instruction.length);
    if (instruction.is_call()) state.frames.push_back({target, u32(state.registers[kSp].lo)});
    if (instruction.is_call() && instruction.is_indirect()) calls.insert({state.pc, target});
    if (instruction.is_return() && !state.frames.empty()) state.frames.pop_back();
    state.depth = depth_after(state, instruction);
    state.pc = target;
    return true;
  }

  // Returns whether the ways from `state` are still to be followed. It may have been widened.
  bool fork(State& state, const std::vector<u32>& targets, int depth, u64 doubt, bool secret) {
    auto name = [&](Values& word) { word.name = word.name ? word.name : ++names_; };
    if (secret) {
      std::for_each(state.registers.begin(), state.registers.end(), name);
      state.memory.for_each_word(name);
    }
    steps_ += state.size() * targets.size() / 8;
    auto open = std::find_if(forks_.begin() + 1, forks_.end(), [&](const Fork& fork) {
      return fork.pc == state.pc && fork.depth == state.depth;
    });
    if (open == forks_.end()) {
      if (forks_.size() == kMaxForks) return give_up(kOutOfSteps, state.pc);
      forks_.push_back({state.pc, joins_.of(targets), state.depth, depth, doubt, 0, secret,
                        u32(state.registers[kSp].lo)});
      return true;
    }
    open->secret |= secret;
    const bool narrows = doubt < std::min(std::exchange(open->doubt, doubt), kMaxDoubt);
    if (!open->invariant) {
      if (!narrows && ++open->idle_visits == kIdleVisits) open->invariant = state;
      return true;
    }
    if (!open->invariant->join(state, Join::kWidening)) return false;
    state = *open->invariant;
    return true;
  }

  void arrive(State& state) {
    steps_ += state.size() / 8;
    const Join how = forks_.back().secret ? Join::kBySecret : Join::kPlain;
    for (State& other : forks_.back().arrived) {
      if (other.pc == state.pc && other.depth == state.depth) return void(other.join(state, how));
    }
    forks_.back().arrived.push_back(std::move(state));
  }

  const Image& image_;
  const Memory& linked_;
  Decoder& decoder_;
  Joins joins_;
  Proposal* proposals_;
  const u32 count_;
  const u64 max_steps_;
  std::unordered_map<u32, u32> by_pc_;
  std::vector<Fork> forks_;  // open ones, outermost first, under one that stands for the whole run
  std::optional<Safety> safety_;
  u64 steps_ = 0;
  u32 names_ = 0;
  Verdict verdict_{kFinished, 0};
};

}  // namespace

RVZ_EXPORT const char* rvz_interpret(Model* model, const u8* start, const u8* bounds,
                                     Proposal* proposals, u32 count, u64 max_steps,
                                     Verdict* verdict, List* depends, List* calls, List* stored) {
  static thread_local std::vector<Memory::Word> listed;
  static thread_local std::vector<std::array<u32, 2>> edges;
  static thread_local std::vector<std::array<u32, 3>> spans;
  return guarded([&] {
    Analysis analysis(*model, proposals, count, max_steps);
    *verdict = analysis.run(Reader(start), bounds);
    listed.clear();
    for (const auto& [pc, flags] : analysis.depends) listed.push_back({pc, flags});
    edges.assign(analysis.calls.begin(), analysis.calls.end());
    spans.assign(analysis.stored.begin(), analysis.stored.end());
    *depends = List::of(listed), *calls = List::of(edges), *stored = List::of(spans);
  });
}

}  // namespace rvz
