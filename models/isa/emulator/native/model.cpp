// Sequential execution and observation.
//
// The hook examines each instruction before Unicorn executes it and reads its result at the next
// hook. What Unicorn must not execute (a trap, a barrier, the end of a window) is skipped.
#include "model.h"

namespace rvz {
namespace {

constexpr size_t kMaxEvents = size_t{1} << 22;

}  // namespace

void Model::load(Image image) {
  if (!memory_.has_map_of(image) || image.xlen != image_.xlen) engine_.reset();
  if (engine_) {
    for (const Span& span : image_.code) engine_->forget(span);
    for (const Span& span : image.code) engine_->forget(span);
  }
  image_ = std::move(image);
  memory_.load(image_);
  starts_.reset(), landing_pads_.reset();
  if (!engine_) {
    auto hook = [](uc_engine*, u64 pc, u32, void* self) {
      static_cast<Model*>(self)->on_instruction(pc);
    };
    engine_.emplace(memory_, image_.xlen, hook, this);
  }
}

ModelResult Model::run(const u8* input, bool taint, bool record) {
  memory_.reset(input);
  taint_.start(image_, taint);
  frames_.clear();
  guesses_.clear();
  stores_.clear();
  calls_.clear();
  blocks_.clear();
  events_.clear();
  followed_.clear();
  recording_ = record;
  executing_ = redirected_ = ended_ = false;
  steps_ = 0;
  result_ = {};

  state_ = {};
  state_.pc = image_.entry;
  step_.is_moved = has_remapped_ = is_observing_ = false;
  if (image_.has_actors) hart_ = {image_.privileges, image_.xlen};
  if (contract_.observer_data) expose_observers_data();
  for (u32 reg = 2; reg < 32; ++reg) {
    if (!(image_.live_registers >> reg & 1)) continue;
    const u32 size = image_.word_bytes(), address = image_.inputs[0].address + size * reg;
    Value value{0, taint_.of_bytes(address, size)};
    std::memcpy(&value.bits, input + size * reg, size);
    state_.registers[reg] = value;
    for (const Atom& atom : contract_.initial) emit(image_.entry, atom, value);
    if (image_.wipes) wipe(address);
  }
  state_.registers[1].bits = image_.exit;
  for (u32 reg = 1; reg < 32; ++reg) engine_->write(reg, state_.registers[reg].bits);
  stale_registers_ = 0;

  engine_->run(image_.entry);
  if (!ended_) throw std::runtime_error("Unicorn stopped before the program ended");

  for (u32 reg = 1; reg < 32; ++reg) {
    result_.outcome.registers[reg] = state_.registers[reg].bits;
    result_.outcome.open |= u64{state_.registers[reg].is_open} << reg;
  }
  result_.outcome.memory = memory_.digest();
  return result_;
}

// As the prologue does once it has loaded a register.
void Model::wipe(u32 address) {
  const u32 size = image_.word_bytes();
  memory_.will_write(address, size);
  std::memset(memory_.at(address), 0, size);
  for (u32 i = 0; i < size; ++i) taint_.set_byte(address + i, 0);
}

ModelResult Model::follow(const u8* input, std::vector<Directive> script, u32 last, bool whole) {
  whole_ = whole;
  script_ = std::move(script);
  struct Scripted {
    u32& last;
    ~Scripted() { last = 0; }
  } scripted{last_ = last};
  ModelResult result = run(input, false, true);
  if (frames_.size() != script_.size() || state_.clock < last) result.status = Status::kStrayed;
  return result;
}

ModelResult Model::run_for_branches(const u8* input, Branches& branches) {
  struct Recording {
    Branches*& branches;
    ~Recording() { branches = nullptr; }
  } recording{branches_ = &branches};
  return run(input);
}

void Model::on_instruction(u32 pc) {
  if (redirected_) {  // begin() has seen this instruction already
    redirected_ = false;
    return;
  }
  if (executing_) {
    u32 rd = step_.instruction.rd;
    u64 result = rd ? engine_->read(rd) : 0;
    state_.registers[rd].bits = result;
    finish(result, state_.contexts ? step_.target.bits : pc);
  }
  executing_ = false;
  while (!ended_ && !executing_) executing_ = begin();

  if (ended_) {
    engine_->stop();
  } else if (state_.pc != pc || stale_registers_) {
    for (; stale_registers_; stale_registers_ &= stale_registers_ - 1) {
      u32 reg = std::countr_zero(stale_registers_);
      engine_->write(reg, state_.registers[reg].bits);
    }
    engine_->jump(state_.pc);
    redirected_ = true;
  }
}

// Returns whether Unicorn is to execute the instruction at state_.pc. If not, the state has moved
// on.
bool Model::begin() {
  const u64 pc = state_.pc;
  const bool wrong_path = !frames_.empty();
  if (state_.trapping != kNoTrap)
    return deliver(std::exchange(state_.trapping, kNoTrap), pc), false;
  const Instruction* code = image_.has_actors ? fetch_privileged(pc) : fetch(pc);
  if (last_ && state_.clock >= last_) return end(Status::kEnded), false;
  if (wrong_path && (state_.remaining == 0 || !code)) return next_path(), false;
  if (!wrong_path && image_.cfi && state_.needs_pad && code && !lands(*code)) {
    result_.outcome.trap = kSoftwareCheck;
    result_.outcome.trap_pc = pc;
    return end(Status::kEnded), false;
  }
  if (!wrong_path && pc == image_.exit && code) return end(Status::kEnded), false;
  if (++steps_ > max_steps_) return end(Status::kOutOfSteps), false;
  if (!code && image_.has_actors)
    return step_.fault == kNoTrap ? leave_open() : deliver(step_.fault, pc), false;
  if (!code) {
    result_.outcome.trap = image_.access_faults ? kFetchAccess : kIllegalInstruction;
    result_.outcome.trap_pc = pc;
    return end(Status::kEnded), false;
  }

  const Instruction& instruction = step_.instruction = *code;
  step_.instruction.effect = contract_.effect_of(instruction);
  if (wrong_path && state_.needs_pad && !lands(instruction)) return next_path(), false;
  state_.needs_pad = false;
  const bool shadowed = (contract_.shadow_stack || image_.cfi) && instruction.is_return();
  step_.pc = pc;
  step_.a = state_.registers[instruction.rs1];
  step_.b = instruction.imm_is_second ? Value{instruction.imm} : state_.registers[instruction.rs2];
  step_.result = 0;
  step_.role = instruction.is_hint() ? kHint : kPlain;
  step_.secure = std::exchange(state_.prefixed, false);
  step_.here = {pc, state_.contexts};
  step_.following = step_.here.advance(instruction.length);
  step_.target = {step_.following.pc};
  step_.contexts = step_.following.contexts;
  ++state_.clock;
  --state_.remaining;
  step_.is_open = step_.a.is_open || step_.b.is_open;
  result_.outcome.open |= step_.is_open && instruction.effect != Effect::kCompute && !wrong_path;

  switch (instruction.effect) {
    case Effect::kCompute:
      step_.result = taint_.join(step_.a.label, step_.b.label);
      break;
    case Effect::kLoad:
    case Effect::kStore:
    case Effect::kAtomic:
      step_.address = {step_.physical = instruction.plus_imm(step_.a.bits), step_.a.label};
      break;
    case Effect::kFence:
    case Effect::kTrap:
      break;
    default:
      begin_transfer(shadowed);
  }
  // Whatever the contract exposes, what follows depends on the path. Balanced paths are meant to
  // look alike, though, and each sibling is confirmed anyway.
  if (step_.role != kSecret && instruction.effect != Effect::kLevelBranch) {
    taint_.expose(step_.target.label);
  }
  if (state_.contexts && !wrong_path) note_offset();
  observe(false, {});
  if (instruction.declassifies() && !wrong_path) {
    result_.released = mix(result_.released, step_.a.bits);
    taint_.expose(step_.a.label);
  }

  if (step_.secure) return secure_jump(), false;
  if (at_secure_hint()) {  // the pipeline drains at each
    if (wrong_path) return next_path(), false;
    if (instruction.is_eosjmp()) return end_path(), false;
    state_.prefixed = true;
  }
  if (image_.has_actors && instruction.is_privileged()) return execute_privileged(), false;
  if (instruction.effect == Effect::kTrap) return trap(instruction.detail), false;
  if (decoder_.is_misaligned(step_.target.bits)) return trap(kFetchMisaligned), false;
  if (image_.cfi && !wrong_path && breaks_shadow_stack()) return trap(kSoftwareCheck), false;
  if (instruction.effect == Effect::kFence) {
    if (wrong_path) return next_path(), false;
    stores_.clear();
    return finish(0, step_.following.pc), false;
  }
  if (instruction.is_access()) return begin_access();
  // Unicorn takes some compressed hints for illegal.
  const bool may_be_hint = instruction.length == 2 && !(instruction.rd && step_.b.bits);
  if (instruction.effect == Effect::kCompute &&
      (!instruction.operation->on_unicorn || may_be_hint || step_.is_moved)) {
    step_.is_open |= instruction.operation->is_open;  // a counter, which here counts instructions
    const u64 result = instruction.operation->is_open
                           ? state_.clock & low_bits(image_.xlen)
                           : instruction.value(step_.a.bits, step_.b.bits, pc);
    set(instruction.rd, {result});
    return finish(instruction.rd ? result : 0, step_.following.pc), false;
  }
  // Unicorn has no shadow stack and no Libra, and would fail to fetch a bad target before it called
  // the hook.
  const bool is_ordinary =
      instruction.operation->on_unicorn && !shadowed && !state_.contexts && !step_.is_moved;
  if (instruction.effect != Effect::kCompute &&
      (!is_ordinary || !memory_.find(step_.target.bits, 4, kExecute))) {
    const Place& next = step_.following;
    const u64 result = instruction.effect == Effect::kContext ? next.contexts : next.pc;
    set(instruction.rd, {result});
    return finish(instruction.rd ? result : 0, step_.target.bits), false;
  }
  return true;
}

// Also for an access to Libra's CSR, which changes where a return will go.
void Model::begin_transfer(bool shadowed) {
  const Instruction& instruction = step_.instruction;
  const Place& here = step_.here;
  Place next = step_.following;
  u64 target = instruction.plus_imm(here.pc);
  step_.condition = taint_.join(step_.a.label, step_.b.label);
  step_.taken = instruction.is_taken(step_.a.bits, step_.b.bits);
  if (!step_.secure) step_.target.label = step_.condition;
  switch (instruction.effect) {
    case Effect::kBranch:
      if (target == next.pc) step_.target.label = 0;  // either way, it goes on there
      if (step_.taken && !step_.secure) next = here.jump(target);
      break;
    case Effect::kLevelBranch:
      next = here.enter(instruction.level(), step_.taken);
      break;
    case Effect::kLevelCall:
      next = here.call(target, instruction.detail);
      break;
    case Effect::kContext:
      next = next.restore(step_.a.bits | (instruction.detail ? next.contexts : 0));
      break;
    default:
      step_.caller = caller();
      if (instruction.effect == Effect::kJalr)
        target = instruction.plus_imm(step_.a.bits) & ~u64{1};
      if (shadowed) target = step_.caller, step_.target.label = 0;
      next = instruction.is_call()     ? here.call(target)
             : instruction.is_return() ? here.leave(target)
                                       : here.jump(target);
  }
  step_.target.bits = next.pc;
  step_.contexts = next.contexts;
  const std::vector<u32>& sites = image_.secret_sites;
  step_.role =
      std::binary_search(sites.begin(), sites.end(), here.pc) ? kSecret : instruction.role();
}

void Model::note_offset() {
  const Place& here = step_.here;
  auto note = [&](u32 kind, u32 value) {
    result_.offsets[kind] = mix(result_.offsets[kind], value);
  };
  auto line = [&](u32 address) { return address / image_.line_bytes; };
  if (here.caller() || step_.instruction.effect == Effect::kLevelCall) note(1, here.contexts);
  if (here.width() == 1) return;
  note(here.width(), here.offset());
  if (line(here.slice()) != line(here.slice() + 4 * (here.width() - 1))) note(0, here.offset());
}

bool Model::begin_access() {
  const Instruction& instruction = step_.instruction;
  const bool is_store = instruction.writes();
  const u32 size = instruction.detail;
  if ((image_.misaligned_traps || instruction.is_atomic()) && step_.address.bits & (size - 1)) {
    u32 cause = kNoTrap;
    if (image_.privileges.denies_first)
      cause =
          hart_.translate(memory_, step_.address.bits, 1, is_store ? kWrite : kRead, false).cause;
    if (cause == kNoTrap) cause = is_store ? kStoreMisaligned : kLoadMisaligned;
    return deny(cause, Denial::kMisaligned);
  }
  if (image_.has_actors && !access_privileged()) return false;
  const u64 address = step_.physical;
  if (!memory_.find(address, size, is_store ? kWrite : kRead)) {
    if (frames_.empty() && address - image_.io.address < image_.io.size) {
      result_.outcome.trap_pc = step_.pc;
      return end(Status::kTouchedIo), false;
    }
    if (image_.access_faults) return trap(is_store ? kStoreAccess : kLoadAccess), false;
    set(step_.instruction.rd, {0, step_.result = step_.address.label});
    return finish(0, step_.following.pc), false;
  }
  const bool on_unicorn = address == step_.address.bits && !step_.is_moved;
  if (instruction.effect == Effect::kStore) {
    record_store(step_.b);
    if (on_unicorn) return true;
    std::memcpy(memory_.at(address), &step_.b.bits, size);
    return finish(0, step_.following.pc), false;
  }
  step_.result = taint_.join(step_.address.label, taint_.of_bytes(address, size));
  return (on_unicorn && !instruction.is_atomic()) || (atomically(), false);
}

// Also for a plain load that Unicorn cannot do.
// Here an `sc` always succeeds. If that changes memory, a core may well end with other results.
void Model::atomically() {
  const Instruction& instruction = step_.instruction;
  u8* bytes = memory_.at(step_.physical);
  u64 result = 0;
  std::memcpy(&result, bytes, instruction.detail);
  result = instruction.extend(result);
  if (instruction.writes()) {
    const u64 data = instruction.value(result, step_.b.bits, step_.pc);
    const bool may_fail = step_.is_open = instruction.operation->is_open;
    result_.outcome.open |= may_fail && instruction.extend(data) != result && frames_.empty();
    record_store({data, taint_.join(step_.result, step_.b.label)});
    std::memcpy(bytes, &data, instruction.detail);
    if (may_fail) result = step_.result = 0;
  }
  set(instruction.rd, {result});
  finish(result, step_.following.pc);
}

void Model::record_store(Value data) {
  const u32 address = step_.physical, size = step_.instruction.detail;
  memory_.will_write(address, size);
  if (!frames_.empty() || contract_.reads_stores) {
    if (frames_.empty() && contract_.stores_age() &&
        stores_.size() > 2 * size_t{contract_.window}) {
      stores_.erase(stores_.begin(), stores_.end() - contract_.window);
    }
    Store store{address, size, state_.clock, data, {}};
    const u8* bytes = memory_.at(address);
    for (u32 i = 0; i < size; ++i) store.overwritten[i] = {bytes[i], taint_.of_byte(address + i)};
    stores_.push_back(store);
  }
  Label label = taint_.join(data.label, step_.address.label);
  for (u32 i = 0; i < size; ++i) taint_.set_byte(address + i, label);
}

void Model::finish(u64 result, u64 next_pc) {
  const Instruction& instruction = step_.instruction;
  if (instruction.rd) {
    state_.registers[instruction.rd].label = step_.result;
    state_.registers[instruction.rd].is_open = step_.is_open;
  }
  state_.pc = next_pc;
  state_.contexts = step_.contexts;
  result_.instructions += frames_.empty();

  const u8* loaded = nullptr;
  if (instruction.effect == Effect::kLoad) {
    loaded = memory_.find(step_.physical, instruction.detail, kRead);
  }
  if (loaded) {  // from memory, since a load into x0 leaves no result to read
    result = 0;
    std::memcpy(&result, loaded, instruction.detail);
    result = instruction.extend(result);
  }
  observe(true, {result, step_.result});

  if (instruction.effect == Effect::kCompute || step_.secure) return;
  if (branches_ && instruction.is_transfer()) {
    std::vector<Run>& runs = (*branches_)[step_.pc];
    if (runs.empty() || runs.back().target != next_pc) runs.push_back({u32(next_pc), 0});
    ++runs.back().count;
  }
  if (contract_.shadow_stack || image_.cfi || contract_.rsb_targets == RsbTargets::kCaller)
    track_calls();
  state_.needs_pad = instruction.expects_pad() &&
                     (image_.cfi || contract_.btb_targets == BtbTargets::kLandingPads);
  if (contract_.rules.empty() || (last_ && !due())) return;
  const size_t first_guess = guesses_.size();
  if (const auto point = loaded ? Point::kLoad : point_of_step()) guess(*point);
  speculate(first_guess, false);
}

// Past a trap, a wrong path goes on with the next instruction: a load gives 0, a store does
// nothing.
void Model::trap(u32 cause) {
  const u32 rd = step_.instruction.rd;
  if (!frames_.empty()) {
    set(rd, contract_.forwards_denied ? denied_data(step_.physical).value_or(Value{}) : Value{});
    state_.pc = step_.following.pc;
    state_.contexts = step_.following.contexts;
    return;
  }
  if (image_.has_actors) {
    state_.trapping = cause, state_.accessed = step_.address.bits;
  } else {
    result_.outcome.trap = cause;
    result_.outcome.trap_pc = step_.pc;
  }
  if (!last_ || due()) guess(Point::kTrap);
  if (!guesses_.empty()) return speculate(0, !image_.has_actors);
  if (!image_.has_actors) end(Status::kEnded);
}

// What a load that traps would have got from there.
std::optional<Model::Value> Model::denied_data(u64 address) {
  const Instruction& instruction = step_.instruction;
  const bool reads = instruction.is_access() && instruction.effect != Effect::kStore;
  const u8* bytes = reads ? memory_.find(address, instruction.detail, kRead) : nullptr;
  if (!bytes || !image_.has_actors) return {};
  Value value{0, taint_.join(step_.address.label, taint_.of_bytes(address, instruction.detail))};
  std::memcpy(&value.bits, bytes, instruction.detail);
  value.bits = instruction.extend(value.bits);
  return value;
}

void Model::end(Status status) {
  result_.status = status;
  ended_ = true;
}

void Model::set(u32 reg, Value value) {
  if (reg == 0) return;
  if (state_.registers[reg].bits != value.bits) stale_registers_ |= 1u << reg;
  state_.registers[reg] = value;
}

void Model::observe(bool after, Value result) {
  const Instruction& instruction = step_.instruction;
  if (contract_.observer_data) expose_to_observer(after, result);
  for (const Atom& atom : contract_.atoms_of(step_.role, instruction.index)) {
    if (atom.is_afterwards() != after || !(atom.wrong_paths || frames_.empty())) continue;
    Value value;
    switch (atom.source) {
      case Source::kPc:
        value = {step_.pc};
        break;
      case Source::kTarget:
        value = step_.target;
        break;
      case Source::kOutcome:
        if (step_.secure && contract_.both_paths) continue;
        value = {step_.taken, step_.condition};
        break;
      case Source::kAddress:
        value = step_.address;
        break;
      case Source::kRs1:
        value = step_.a;
        break;
      case Source::kRs2:
        value = step_.b;
        break;
      case Source::kResult:
        value = result;
        break;
      case Source::kOpcode:
        value = {instruction.index};
        break;
      case Source::kDependencies:
        value = {static_cast<u32>(instruction.rd << 16 | instruction.rs1 << 8 | instruction.rs2)};
        break;
      case Source::kClass:
        value = {atom.mask};
        break;
      case Source::kSlice:
        value = {Place{state_.pc, state_.contexts}.slice()};
        break;
      case Source::kLevel:
        value = {state_.contexts & Place::kShape};
        break;
      case Source::kRegisters:
        break;
    }
    emit(step_.pc, atom, value);
  }
}

// The event's own pc is for the reader, and is no part of the trace.
void Model::emit(u32 pc, const Atom& atom, Value value) {
  const u64 seen = atom.apply(value.bits, image_);
  const u32 source = static_cast<u32>(atom.source), depth = frames_.size();
  if (seen >> 32) result_.trace = mix(result_.trace, seen);
  result_.trace = mix(result_.trace, u64{depth << 8 | source} << 32 | u32(seen));
  taint_.expose(value.label);
  if (!recording_ || events_.size() >= kMaxEvents) return;
  // The initial registers count as the first instruction's.
  if (!last_ || whole_ || std::max<u64>(state_.clock, 1) == last_)
    events_.push_back({pc, source, seen, depth});
}

}  // namespace rvz
