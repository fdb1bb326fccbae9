// The steps of a program with actors, which run in several modes and go on after a trap.
//
// A wrong path ends at each privileged instruction and delivers no trap, so it never changes the
// hart, and a rollback need not restore that.
#include "model.h"

namespace rvz {
namespace {

bool any_contains(const std::vector<Span>& spans, u64 address) {
  return std::ranges::any_of(spans, [&](const Span& span) { return span.contains(address); });
}

}  // namespace

// The observer may learn all of its own data, whether it reads that or not.
void Model::expose_observers_data() {
  for (const Span& span : image_.inputs) {
    if (!any_contains(image_.observer_data, span.address)) continue;
    for (u32 at = span.address; span.contains(at); ++at) {
      result_.trace = mix(result_.trace, *memory_.at(at));
      taint_.expose(taint_.of_byte(at));
    }
  }
}

// And all that its instructions really work on, and what others have left in its registers.
void Model::expose_to_observer(bool after, Value result) {
  if (!frames_.empty()) return;
  const bool was_observing =
      std::exchange(is_observing_, any_contains(image_.observer_code, step_.pc));
  if (!is_observing_) return;
  const auto whole = [](Source source) { return Atom{source, Property::kValue, ~u32{0}}; };
  for (u32 reg = 1; reg < 32 && !was_observing; ++reg) {
    if (image_.observer_registers >> reg & 1)
      emit(step_.pc, whole(Source::kRegisters), state_.registers[reg]);
  }
  if (after) return emit(step_.pc, whole(Source::kResult), result);
  emit(step_.pc, whole(Source::kRs1), step_.a);
  emit(step_.pc, whole(Source::kRs2), step_.b);
}

// Null if the fetch faults, and `step_.fault` then has the cause.
const Instruction* Model::fetch_privileged(u64 pc) {
  const Translation first = hart_.translate(memory_, pc, 2, kExecute, frames_.empty());
  step_.is_moved = first.physical != pc;
  step_.fault = first.cause;
  const Instruction* code = first.cause == kNoTrap ? fetch(first.physical) : nullptr;
  if (code && code->length == 4 && pc % 4) {
    const Translation second = hart_.translate(memory_, pc + 2, 2, kExecute, frames_.empty());
    step_.fault = second.cause;
    if (second.cause != kNoTrap || second.physical != first.physical + 2) return nullptr;
  }
  return code;
}

void Model::execute_privileged() {
  const u32 word = step_.instruction.word, rd = word >> 7 & 31, rs1 = word >> 15 & 31;
  if (!frames_.empty()) return next_path();
  const Value operand = state_.registers[rs1];
  u64 result = 0, next_pc = step_.following.pc;
  switch (hart_.execute(word, operand.bits, result, next_pc)) {
    case PrivilegedHart::Result::kIllegal:
      return trap(kIllegalInstruction);
    case PrivilegedHart::Result::kUnknown:
      return leave_open();
    case PrivilegedHart::Result::kDone:
      break;
  }
  if (!(word >> 14 & 1)) taint_.expose(operand.label);  // registers of the hart carry no taint
  if (PrivilegedHart::is_fence(word) && !rs1 && !(word >> 20 & 31)) has_remapped_ = false;
  stores_.clear();
  set(rd, {result});
  state_.pc = next_pc;
  ++result_.instructions;
}

// Returns whether the access goes on, at `step_.physical`. Until page tables that have changed are
// fenced as a whole, a core may use either mapping, so the run may touch nothing but those tables.
bool Model::access_privileged() {
  const Instruction& instruction = step_.instruction;
  const u64 address = step_.address.bits;
  const Permission need = instruction.writes() ? kWrite : kRead;
  const u32 size = instruction.detail;
  const u32 before_page_end = std::min<u64>(size, Memory::kPage - address % Memory::kPage);
  Translation found = hart_.translate(memory_, address, before_page_end, need, frames_.empty());
  step_.physical = found.physical;
  const bool is_split = before_page_end < size && found.cause == kNoTrap;
  if (is_split) {
    found =
        hart_.translate(memory_, address + before_page_end, size - before_page_end, need, false);
    found.physical -= before_page_end;
  }

  const bool is_table = image_.page_tables.contains(step_.physical);
  const bool is_denied = found.cause != kNoTrap;
  // A core that takes a misaligned access as a whole finds it in no one entry of the PMP.
  const bool is_apart =
      is_split && (found.physical != step_.physical ||
                   !hart_.is_allowed(step_.physical, size, need, hart_.data_mode()));
  const bool is_open = (has_remapped_ && !is_table && hart_.data_mode() != kMachine) ||
                       hart_.is_data_mode_open() ||
                       (is_denied ? is_split && need == kWrite
                                  : is_apart || !memory_.find(step_.physical, size, need));
  if (is_open && frames_.empty()) return leave_open(), false;
  if (is_denied)
    return deny(found.cause, hart_.data_mode() == hart_.mode() ? found.why : Denial::kMprv);
  if (is_open || any_contains(image_.bus_errors, step_.physical) ||
      any_contains(image_.bus_errors, step_.physical + size - 1)) {
    return deny(need == kWrite ? kStoreAccess : kLoadAccess, Denial::kBusError);
  }
  has_remapped_ |= is_table && need == kWrite && frames_.empty();
  return true;
}

bool Model::deny(u32 cause, Denial why) {
  if (frames_.empty()) result_.denial = why;
  return trap(cause), false;
}

void Model::deliver(u32 cause, u64 pc) {
  const bool is_of_data = cause >= kLoadMisaligned && cause != kFetchPage && cause / 4 != 2;
  const bool is_of_code = cause == kFetchAccess || cause == kFetchPage;
  if (cause == kMachineCall) cause = kUserCall + u32{hart_.mode()};
  state_.pc = hart_.trap(cause, pc, is_of_data ? state_.accessed : is_of_code ? pc : 0);
  stores_.clear();
  ++result_.handled;
}

void Model::leave_open() {
  result_.outcome.trap_pc = state_.pc;
  end(Status::kUnspecified);
}

}  // namespace rvz
