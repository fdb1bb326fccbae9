// The leakage model: runs an input on Unicorn, down every path that a contract allows.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "contract.h"
#include "decoder.h"
#include "engine.h"
#include "taint.h"

namespace rvz {

enum class Status : u32 { kEnded, kOutOfSteps, kTouchedIo, kStrayed, kUnspecified };

constexpr size_t kMaxBlocks = 30;  // as MAX_DEPTH in secure_jumps.py
constexpr u32 kMaxCalls = 255;     // as MAX_CALLS in machine.py

struct ModelResult {
  u64 trace = 0;
  Outcome outcome;
  u64 instructions = 0;  // on the architectural path, without one that traps
  Status status = Status::kEnded;
  u32 truncated = 0;     // the nesting bound left some path out
  u64 released = 0;      // a digest of what the architectural path declassified
  u32 offsets[17] = {};  // see OFFSET_KINDS in model.py
  u32 outcomes[kMaxBlocks] = {};
  u32 handled = 0;                // traps that the program went on from
  Denial denial = Denial::kNone;  // of the last access that trapped
};

// One wrong guess of an attacker's. See Directive in directives.py.
struct Directive {
  u32 clock, clause, target;
  std::array<u32, 8> sources;
};

struct ModelEvent {
  u64 pc, source, value, depth;
};

// Where a wrong path starts among the events, and the guess that leads to it.
struct ModelGuess {
  u32 event, pc;
  Directive directive;
};

class Model {
 public:
  void load(Image image);
  void configure(Contract contract) { contract_ = std::move(contract); }
  void limit(u64 max_steps) { max_steps_ = max_steps; }
  void swap_contract(u32 slot) { std::swap(contract_, spare_[slot]); }
  ModelResult run(const u8* input, bool taint = false, bool record = false);

  // Follows one path, with no rollback, and records what its instruction number `last` exposes,
  // or with `whole`, what all of them do.
  // The status is kStrayed unless the contract allows each directive and the path gets that far.
  ModelResult follow(const u8* input, std::vector<Directive> script, u32 last, bool whole);

  // Runs with no wrong paths, and keeps where each branch, call, jump and return went.
  using Branches = std::unordered_map<u32, std::vector<Run>>;
  ModelResult run_for_branches(const u8* input, Branches& branches);

  // For analyses of the image. The inputs' bytes are those of the last run.
  const Memory& linked_memory() { return memory_.restore(), memory_; }
  Decoder& decoder() { return decoder_; }

  const Image& image() const { return image_; }
  const Memory& memory() const { return memory_; }
  const std::vector<u8>& exposed() const { return taint_.exposed(); }
  const std::vector<ModelEvent>& events() const { return events_; }
  const std::vector<ModelGuess>& guesses() const { return followed_; }

 private:
  struct Value {
    u64 bits = 0;
    Label label = 0;
    bool is_open = false;  // it follows from a choice of the core's
  };

  struct Byte {
    u8 bits = 0;
    Label label = 0;
  };

  // All that a rollback restores, besides memory.
  struct State {
    u64 pc = 0;
    u32 contexts = 0;
    u32 remaining = 0;  // of the window, on a wrong path
    u64 clock = 0;      // instructions along this path
    std::array<Value, 32> registers;
    u32 call = 0;            // the innermost open call: its place in calls_, counting from 1
    bool needs_pad = false;  // an indirect jump has just resolved
    u32 trapping = kNoTrap;  // the trap at `pc` is delivered once its wrong paths are done
    u64 accessed = 0;        // by the instruction that traps
    bool prefixed = false;   // the next instruction is a secure jump
  };

  // A secure jump whose paths have not met. A wrong path ends before it can change one.
  struct Block {
    u32 target;
    Value taken;
    bool jumped_back;
    std::array<Value, 32> registers;  // at the jump, and then after the first path
  };

  struct Call {
    u32 return_site, outer, depth;
  };

  // One way to be wrong about an instruction: where to go on, and what its destination gets.
  struct Guess {
    const Rule* rule;
    u64 pc;
    Value result;
    std::array<u32, 8> sources = {};
    std::optional<u32> contexts = {};  // if they are not those of the right path
  };

  // What a load gets, and how many stores each of its bytes has bypassed.
  struct Stale {
    std::array<Byte, 8> bytes;
    std::array<u32, 8> bypassed = {};
  };

  struct Frame {
    State right;
    u32 pc, rd;
    size_t stores, first_guess, next_guess;
    bool ends_run;  // the right path is a trap
  };

  // Both the undo log of wrong paths and the history that loads may bypass or forward from.
  struct Store {
    u32 address, size;
    u64 clock;
    Value data;
    std::array<Byte, 8> overwritten;
  };

  // The instruction between begin() and finish().
  struct Step {
    Instruction instruction;
    u32 pc = 0, caller = 0, role = kPlain;
    Place here, following;  // the second is where it falls through to
    u32 contexts = 0;       // at its target
    Value a, b, address, target;
    u64 physical = 0;
    u32 fault = kNoTrap;  // of its fetch
    Label result = 0, condition = 0;
    bool taken = false, secure = false, is_open = false;
    bool is_moved = false;  // it does not lie at `pc`, where Unicorn would look
  };

  void wipe(u32 address);
  void on_instruction(u32 pc);
  bool begin();
  bool begin_access();
  void begin_transfer(bool shadowed);
  void note_offset();
  void atomically();
  void finish(u64 result, u64 next_pc);
  void trap(u32 cause);
  void end(Status status);
  void set(u32 reg, Value value);
  void observe(bool after, Value result);
  void emit(u32 pc, const Atom& atom, Value value);
  void record_store(Value data);
  const Instruction* fetch(u64 pc) { return decoder_.at(memory_, pc); }

  void expose_observers_data();
  void expose_to_observer(bool after, Value result);
  const Instruction* fetch_privileged(u64 pc);
  void execute_privileged();
  bool access_privileged();
  bool deny(u32 cause, Denial why);  // false, since the access does not go on
  void deliver(u32 cause, u64 pc);
  void leave_open();
  std::optional<Value> denied_data(u64 address);
  void guess_leftovers();

  bool at_secure_hint();
  void secure_jump();
  void end_path();

  std::optional<Point> point_of_step() const;
  void guess(Point point);
  void guess_targets(Value link);
  const std::vector<u32>& starts();
  const std::vector<u32>& landing_pads();
  bool lands(const Instruction& instruction);
  u32 caller() const;
  u32 open_calls() const;
  bool breaks_shadow_stack() const;
  void track_calls();
  void guess_stale(size_t stores, u32 open_bytes, Stale stale);
  void guess_stale_bytes(u32 byte, Stale stale);
  void push_stale(const Stale& stale);
  void guess_forwarded();
  bool in_window(const Store& store) const;
  bool may_speculate() const;
  const Directive* due() const;
  void speculate(size_t first_guess, bool ends_run);
  void next_path();

  Decoder decoder_;
  Image image_;
  Contract contract_;
  std::map<u32, Contract> spare_;
  u64 max_steps_ = 0;
  Memory memory_;
  std::optional<Engine> engine_;
  Taint taint_;

  State state_;
  PrivilegedHart hart_;
  bool has_remapped_ = false, is_observing_ = false;
  Step step_;
  std::vector<Frame> frames_;
  std::vector<Guess> guesses_;
  const Rule* rule_ = nullptr;  // whose guesses are being listed
  std::vector<Store> stores_;
  std::vector<Call> calls_;
  std::vector<Block> blocks_;
  std::optional<std::vector<u32>> starts_, landing_pads_;  // found when first needed
  std::vector<Directive> script_;
  Branches* branches_ = nullptr;
  u32 last_ = 0;             // not 0 while following a script
  u32 stale_registers_ = 0;  // newer here than in Unicorn
  bool executing_ = false, redirected_ = false, ended_ = false, recording_ = false, whole_ = false;
  u64 steps_ = 0;
  ModelResult result_;
  std::vector<ModelEvent> events_;
  std::vector<ModelGuess> followed_;
};

}  // namespace rvz
