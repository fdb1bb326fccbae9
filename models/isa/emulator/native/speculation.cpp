// The execution clauses: the wrong paths after an instruction, explored depth first.
//
// No guess is dropped for being right, or the shape of the trace would expose that it was.
#include <ranges>

#include "model.h"

namespace rvz {

constexpr u64 kMaxGuesses = 1 << 22;

std::optional<Point> Model::point_of_step() const {
  const Instruction& instruction = step_.instruction;
  if (instruction.effect == Effect::kBranch) return Point::kBranch;
  if (instruction.effect == Effect::kJal) return Point::kDirectJump;
  if (instruction.effect != Effect::kJalr) return {};
  if (!instruction.is_return()) return Point::kIndirectJump;
  if (step_.target.bits == image_.exit) return {};  // it never mispredicts
  return Point::kReturn;
}

// Lists what each of the contract's clauses may do instead, at the present instruction.
void Model::guess(Point point) {
  const Instruction& instruction = step_.instruction;
  const Value link = point == Point::kTrap ? Value{} : state_.registers[instruction.rd];
  for (const Rule& rule : contract_.rules) {
    if (!rule.applies(point)) continue;
    rule_ = &rule;
    switch (rule.instead) {
      case Instead::kOtherWay:
      case Instead::kNext: {
        const bool falls = rule.instead == Instead::kNext || step_.taken ||
                           decoder_.is_misaligned(instruction.imm);
        const Place other =
            falls ? step_.following : step_.here.jump(instruction.plus_imm(step_.pc));
        guesses_.push_back({rule_, other.pc, link, {}, other.contexts});
        break;
      }
      case Instead::kStale: {
        Stale stale;
        for (u32 i = 0, at = step_.physical; i < instruction.detail; ++i) {
          stale.bytes[i] = {*memory_.at(at + i), taint_.of_byte(at + i)};
        }
        if (contract_.forwarding == Forwarding::kSinceFence) {
          guess_stale_bytes(0, stale);
        } else {
          guess_stale(stores_.size(), (1u << instruction.detail) - 1, stale);
        }
        break;
      }
      case Instead::kForwarded:
        guess_forwarded();
        break;
      case Instead::kValues: {
        const u64 loaded = instruction.extend(rule.value);
        guesses_.push_back({rule_, step_.following.pc, {loaded}, {rule.value}});
        break;
      }
      case Instead::kDenied:
        if (const auto data = denied_data(step_.physical))
          guesses_.push_back({rule_, step_.following.pc, *data});
        break;
      case Instead::kLeftover:
        guess_leftovers();
        break;
      case Instead::kJumpTargets:
      case Instead::kReturnTargets:
        guess_targets(link);
    }
  }
}

void Model::guess_leftovers() {
  const u32 line = image_.line_bytes;
  for (const Span& span : image_.inputs | std::views::drop(1)) {  // not the registers' block
    for (u32 at = span.address + (step_.physical - span.address) % line; span.contains(at);
         at += line) {
      if (const auto data = at == step_.physical ? std::nullopt : denied_data(at))
        guesses_.push_back({rule_, step_.following.pc, *data, {at}});
    }
  }
}

void Model::guess_targets(Value link) {
  const Instruction& instruction = step_.instruction;
  const bool returns = instruction.is_return();
  const bool pads = contract_.btb_targets == BtbTargets::kLandingPads;
  const bool anywhere =
      returns ? contract_.rsb_targets == RsbTargets::kAny
              : contract_.btb_targets == BtbTargets::kAny || (pads && !instruction.expects_pad());
  if ((returns && contract_.rsb_targets == RsbTargets::kCaller) || !may_speculate()) {
    guesses_.push_back({rule_, step_.caller, link});  // one guess also notes a truncation
  } else if (anywhere) {
    for (u32 target : starts()) guesses_.push_back({rule_, target, link});
  } else {
    const auto& jumps = pads ? landing_pads() : image_.jump_targets;
    for (u32 target : returns ? image_.return_sites : jumps) {
      guesses_.push_back({rule_, target, link});
    }
  }
}

const std::vector<u32>& Model::starts() {
  return starts_ ? *starts_ : starts_.emplace(decoder_.starts(image_, memory_));
}

const std::vector<u32>& Model::landing_pads() {
  if (landing_pads_) return *landing_pads_;
  std::erase_if(landing_pads_.emplace(starts()), [&](u32 pc) {
    const Instruction* instruction = fetch(pc);
    return !instruction || !instruction->is_landing_pad();
  });
  return *landing_pads_;
}

// Whether an indirect jump may land here: Zicfilp compares a label with the upper bits of x7.
bool Model::lands(const Instruction& instruction) {
  if (!instruction.is_landing_pad()) return false;
  if (instruction.word >> 12 == 0) return true;
  const Value& label = state_.registers[kLabelRegister];
  taint_.expose(label.label);
  return instruction.word >> 12 == u32(label.bits) >> 12;
}

// Each path has its own stack of calls. This is where a return would go by it.
u32 Model::caller() const {
  return state_.call ? calls_[state_.call - 1].return_site : image_.exit;
}

u32 Model::open_calls() const { return state_.call ? calls_[state_.call - 1].depth : 0; }

bool Model::breaks_shadow_stack() const {
  const Instruction& instruction = step_.instruction;
  if (instruction.opens_call()) return open_calls() == kMaxCalls;
  return instruction.is_return() && (instruction.plus_imm(step_.a.bits) & ~u64{1}) != caller();
}

void Model::track_calls() {
  if (step_.instruction.opens_call()) {
    calls_.push_back({u32(step_.following.pc), state_.call, open_calls() + 1});
    state_.call = calls_.size();
  } else if (step_.instruction.is_return() && state_.call) {
    state_.call = calls_[state_.call - 1].outer;
  }
}

// Each of the first `stores`, youngest first, either supplies the load's open bytes or is bypassed.
// `stale` is what memory held once the stores passed over so far are undone.
void Model::guess_stale(size_t stores, u32 open_bytes, Stale stale) {
  const u32 address = step_.physical, size = step_.instruction.detail;
  for (; open_bytes && stores > 0 && in_window(stores_[stores - 1]); --stores) {
    const Store& store = stores_[stores - 1];
    u32 covered = 0;
    for (u32 i = 0; i < size; ++i) covered |= u32{address + i - store.address < store.size} << i;
    covered &= open_bytes;
    if (!covered) continue;

    guess_stale(stores - 1, open_bytes & ~covered, stale);
    for (u32 i = 0; i < size; ++i) {
      if (!(covered >> i & 1)) continue;
      stale.bytes[i] = store.overwritten[address + i - store.address];
      ++stale.bypassed[i];
    }
  }
  push_stale(stale);
}

// Each byte from `byte` on chooses for itself how many of the stores to it to bypass.
void Model::guess_stale_bytes(u32 byte, Stale stale) {
  if (byte == step_.instruction.detail) return push_stale(stale);
  const u32 address = step_.physical + byte;
  for (size_t stores = stores_.size(); !ended_;) {
    if (!last_ || due()->sources[byte] == stale.bypassed[byte]) guess_stale_bytes(byte + 1, stale);
    while (stores > 0 && address - stores_[stores - 1].address >= stores_[stores - 1].size)
      --stores;
    if (stores == 0) return;
    const Store& store = stores_[--stores];
    stale.bytes[byte] = store.overwritten[address - store.address];
    ++stale.bypassed[byte];
  }
}

void Model::push_stale(const Stale& stale) {
  if (stale.bypassed == Stale{}.bypassed) return;
  if (guesses_.size() > std::min(max_steps_, kMaxGuesses)) return end(Status::kOutOfSteps);
  Value value{0, step_.address.label};
  for (u32 i = 0; i < step_.instruction.detail; ++i) {
    const Byte& byte = stale.bytes[i];
    value = {value.bits | u64{byte.bits} << 8 * i, taint_.join(value.label, byte.label)};
  }
  value.bits = step_.instruction.extend(value.bits);
  guesses_.push_back({rule_, step_.following.pc, value, stale.bypassed});
}

// The load takes the data of any store in the window, whatever their addresses.
void Model::guess_forwarded() {
  for (size_t i = stores_.size(); i > 0 && in_window(stores_[i - 1]); --i) {
    const Store& store = stores_[i - 1];
    const u64 data = store.data.bits & low_bits(8 * store.size);
    const Value value{step_.instruction.extend(data), store.data.label};
    guesses_.push_back({rule_, step_.following.pc, value, {static_cast<u32>(store.clock)}});
  }
}

bool Model::in_window(const Store& store) const {
  return !contract_.stores_age() || state_.clock - store.clock <= contract_.window;
}

// The script's directive for the present instruction, if it has one.
const Directive* Model::due() const {
  const size_t next = frames_.size();
  return next < script_.size() && script_[next].clock == state_.clock ? &script_[next] : nullptr;
}

bool Model::may_speculate() const { return frames_.size() < contract_.nesting; }

// Explores the guesses from `first_guess` on, and then returns to the present state.
void Model::speculate(size_t first_guess, bool ends_run) {
  if (last_) {
    auto differs = [wanted = *due()](const Guess& guess) {
      return guess.rule->clause != wanted.clause || guess.pc != wanted.target ||
             guess.sources != wanted.sources;
    };
    guesses_.erase(std::remove_if(guesses_.begin() + first_guess, guesses_.end(), differs),
                   guesses_.end());
    if (first_guess == guesses_.size()) return end(Status::kStrayed);
  }
  if (first_guess == guesses_.size()) return;
  const bool window_left = frames_.empty() || state_.remaining > 0;
  if (!may_speculate() || !window_left) {
    result_.truncated |= window_left;
    guesses_.resize(first_guess);
    return;
  }
  if (frames_.empty()) state_.remaining = contract_.window;
  frames_.push_back(
      {state_, step_.pc, step_.instruction.rd, stores_.size(), first_guess, first_guess, ends_run});
  next_path();
}

// Undoes the present wrong path, and starts its next sibling or else resumes its parent. The window
// is per path: each starts with what its parent had left, and the parent loses none of it.
void Model::next_path() {
  Frame& frame = frames_.back();
  if (last_ && frame.next_guess > frame.first_guess) return end(Status::kEnded);
  for (; stores_.size() > frame.stores; stores_.pop_back()) {
    const Store& store = stores_.back();
    u8* bytes = memory_.at(store.address);
    for (u32 i = 0; i < store.size; ++i) {
      bytes[i] = store.overwritten[i].bits;
      taint_.set_byte(store.address + i, store.overwritten[i].label);
    }
  }
  for (u32 reg = 1; reg < 32; ++reg) {
    stale_registers_ |= u32{state_.registers[reg].bits != frame.right.registers[reg].bits} << reg;
  }
  state_ = frame.right;

  if (frame.next_guess < guesses_.size()) {
    const Guess& guess = guesses_[frame.next_guess++];
    if (recording_) {
      const Directive directive{u32(state_.clock), guess.rule->clause, u32(guess.pc),
                                guess.sources};
      followed_.push_back({u32(events_.size()), frame.pc, directive});
    }
    state_.pc = guess.pc;
    state_.trapping = kNoTrap;
    state_.contexts = guess.contexts.value_or(state_.contexts);
    state_.needs_pad &= guess.rule->instead == Instead::kJumpTargets &&
                        contract_.btb_targets == BtbTargets::kLandingPads;
    set(frame.rd, guess.result);
    return;
  }
  if (frame.ends_run) end(Status::kEnded);
  guesses_.resize(frame.first_guess);
  frames_.pop_back();
}

}  // namespace rvz
