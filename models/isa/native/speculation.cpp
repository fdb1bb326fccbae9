// The execution clauses: the wrong paths after an instruction, explored depth first.
//
// No guess is dropped for being right, or the shape of the trace would expose that it was.
#include "model.h"

namespace rvz {

void Model::guess_control() {
  const Instruction& instruction = step_.instruction;
  const Value link = state_.registers[instruction.rd];
  const u32 pc = step_.pc;

  if (instruction.effect == Effect::kBranch && contract_.has(kCond)) {
    guesses_.push_back({step_.taken || instruction.imm & 3 ? pc + 4 : pc + instruction.imm, {}});
  }
  if (instruction.effect != Effect::kJal && instruction.effect != Effect::kJalr) return;
  const u32 caller = contract_.rsb_targets == Targets::kCaller ? track_calls() : 0;
  if (instruction.is_return() && step_.target.bits == image_.exit) return;  // never mispredicts

  if (contract_.has(kSls)) guesses_.push_back({pc + 4, link});
  if (instruction.effect == Effect::kJal) return;

  const bool returns = instruction.is_return();
  if (!contract_.has(returns ? kRsb : kBtb)) return;
  const Targets targets = returns ? contract_.rsb_targets : contract_.btb_targets;
  if (targets == Targets::kCaller || !may_speculate()) {  // one guess also notes a truncation
    guesses_.push_back({caller, link});
  } else if (targets == Targets::kAny) {
    for (const Span& span : image_.code) {
      for (u32 at = 0; at < span.size; at += 4) guesses_.push_back({span.address + at, link});
    }
  } else {
    for (u32 target : returns ? image_.return_sites : image_.jump_targets) {
      guesses_.push_back({target, link});
    }
  }
}

// Follows a jump on the path's own stack of calls. For a return, gives the site that it pops.
u32 Model::track_calls() {
  if (step_.instruction.is_call()) {
    calls_.push_back({step_.pc + 4, state_.call});
    state_.call = calls_.size();
  } else if (step_.instruction.is_return() && state_.call) {
    const Call& call = calls_[state_.call - 1];
    state_.call = call.outer;
    return call.return_site;
  }
  return image_.exit;
}

// Each of the first `stores`, youngest first, either supplies the load's open bytes or is bypassed.
// `bytes` is what memory held once the stores passed over so far are undone.
void Model::guess_stale(size_t stores, u32 open_bytes, bool bypassed, std::array<Value, 4> bytes) {
  const u32 address = step_.address.bits, size = step_.instruction.detail;
  for (; open_bytes && stores > 0 && in_window(stores_[stores - 1]); --stores) {
    const Store& store = stores_[stores - 1];
    u32 covered = 0;
    for (u32 i = 0; i < size; ++i) covered |= u32{address + i - store.address < store.size} << i;
    covered &= open_bytes;
    if (!covered) continue;

    guess_stale(stores - 1, open_bytes & ~covered, bypassed, bytes);
    for (u32 i = 0; i < size; ++i) {
      if (covered >> i & 1) bytes[i] = store.overwritten[address + i - store.address];
    }
    bypassed = true;
  }
  if (!bypassed) return;

  Value value{0, step_.address.label};
  for (u32 i = 0; i < size; ++i) {
    value = {value.bits | bytes[i].bits << 8 * i, taint_.join(value.label, bytes[i].label)};
  }
  guesses_.push_back({step_.pc + 4, {step_.instruction.extend(value.bits), value.label}});
}

// The load takes the data of any store in the window, whatever their addresses.
void Model::guess_forwarded() {
  for (size_t i = stores_.size(); i > 0 && in_window(stores_[i - 1]); --i) {
    const Store& store = stores_[i - 1];
    u32 data = store.data.bits & ~u32{0} >> (32 - 8 * store.size);
    guesses_.push_back({step_.pc + 4, {step_.instruction.extend(data), store.data.label}});
  }
}

bool Model::in_window(const Store& store) const {
  return state_.clock - store.clock <= contract_.window;
}

bool Model::may_speculate() const { return frames_.size() < contract_.nesting; }

// Explores the guesses from `first_guess` on, and then returns to the present state.
void Model::speculate(size_t first_guess, bool ends_run) {
  if (first_guess == guesses_.size()) return;
  const bool window_left = frames_.empty() || state_.remaining > 0;
  if (!may_speculate() || !window_left) {
    result_.truncated |= window_left;
    guesses_.resize(first_guess);
    return;
  }
  if (frames_.empty()) state_.remaining = contract_.window;
  frames_.push_back(
      {state_, step_.instruction.rd, stores_.size(), first_guess, first_guess, ends_run});
  next_path();
}

// Undoes the present wrong path, and starts its next sibling or else resumes its parent. The window
// is per path: each starts with what its parent had left, and the parent loses none of it.
void Model::next_path() {
  Frame& frame = frames_.back();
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
    state_.pc = guess.pc;
    set(frame.rd, guess.result);
    return;
  }
  if (frame.ends_run) end(Status::kEnded);
  guesses_.resize(frame.first_guess);
  frames_.pop_back();
}

}  // namespace rvz
