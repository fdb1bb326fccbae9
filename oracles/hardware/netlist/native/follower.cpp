// Replays the testbench's tape on the netlist, and finds out whether hidden bits reach an observer.
//
// The tape stays right for other secrets for as long as the ports that the testbench heeds keep
// their values. So those are judged in every cycle, and the first that can differ ends the run.
#include <optional>
#include <unordered_map>

#include "probes.h"
#include "questions.h"
#include "tape.h"

namespace rvz::netlist {
namespace {

// One word of a frame. These follow `_Role` in follower.py.
struct Pin {
  enum Role : u32 { kIgnored, kClock, kInput, kHeeded, kObserved, kData };
  Role role;
  u32 node;
  u32 guard;  // it counts only while this word is not zero
};

// These follow `_Report` in follower.py.
struct Report {
  Outcome outcome;
  u32 frame, pin;  // where it ended
  u32 was_suspect, questions;
};

class Follower {
 public:
  Follower(const u8* circuit, const u8* pins)
      : circuit_(Reader(circuit)),
        pins_(Reader(pins).list<Pin>()),
        simulation_(circuit_),
        powered_up_(simulation_.state),
        probes(circuit_) {
    for (const Pin& pin : pins_) clock_ = pin.role == Pin::kClock ? pin.node : clock_;
  }

  // On a witness, that replaces `input`, and the bytes that it rests on are taken out of `hidden`.
  Report follow(const Tapes& tapes, std::span<u8> input, u8* hidden, Solver solver) {
    report_ = {}, hidden_ = hidden, simulation_.terms = nullptr;
    Terms terms;
    Questions questions(terms, solver, input, hidden);
    try {
      if (!tapes.is_whole) throw Ended{Outcome::kTooLarge};
      boot(tapes);
      const std::span moves(tapes.moves, tapes.move_count);
      const u32 first = moves.front().frame;
      replay(tapes.frames, 0, first, {}, nullptr);
      const Simulation::State trained = simulation_.state;
      if (replay(tapes.frames, first, tapes.count, moves, nullptr)) return report_;
      report_.was_suspect = true;
      simulation_.terms = &terms;
      do {
        simulation_.state = trained;
      } while (!replay(tapes.frames, first, tapes.count, moves, &questions));
    } catch (const Ended& ended) {
      report_.outcome = ended.outcome;
    }
    simulation_.terms = nullptr;
    report_.questions = questions.asked;
    if (report_.outcome == Outcome::kWitness) {
      std::ranges::copy(questions.witness, input.begin());
      for (const u32 at : questions.support) hidden[at] = 0;
    }
    return report_;
  }

  const Simulation& simulation() const { return simulation_; }

 private:
  // A byte of memory or of a response that depends on the input.
  struct Byte {
    u8 taint;
    std::array<Literal, 8> literals;
  };
  using Bytes = std::unordered_map<u32, Byte>;

  void boot(const Tapes& tapes) {
    const std::span frames(tapes.boot, size_t{tapes.boot_count} * pins_.size());
    if (!booted_ || !std::ranges::equal(frames, boot_)) {
      booted_.reset();
      simulation_.state = powered_up_, probes = Probes(circuit_);
      replay(tapes.boot, 0, tapes.boot_count, {}, nullptr);
      boot_.assign(frames.begin(), frames.end());
      booted_.emplace(simulation_.state, probes);
    }
    simulation_.state = booted_->first, probes = booted_->second;
  }

  // Returns false where it would need `questions`, or where they have shown some taint to be false.
  bool replay(const u64* frames, u32 first, u32 end, std::span<const Tape::Move> moves,
              Questions* questions) {
    memory_.clear(), responses_.clear(), probes.start();
    const Tape::Move *move = moves.data(), *const last = move + moves.size();
    for (u32& number = report_.frame = first; number < end; ++number) {
      const u64* frame = frames + size_t{number} * pins_.size();
      const Tape::Move* const own = move;
      for (shown_.clear(); move != last && move->frame == number; ++move)
        bring(*move, move - moves.data());
      for (u32 word = 0; word < pins_.size(); ++word) {
        if (pins_[word].role == Pin::kInput) simulation_.set(pins_[word].node, shown(frame, word));
      }
      simulation_.set(clock_, {0});
      simulation_.settle();
      if (*frame == Tape::kMeasured) {
        probes.sample(simulation_);
      } else if (!booted_) {
        probes.sample_selects(simulation_);
      }
      if (*frame != Tape::kReset && !judge(frame, questions)) return false;
      for (const Tape::Move* one = own; one != move; ++one) {
        if (one->kind == Tape::Move::kWrite) store(*one, frame);
      }
      simulation_.set(clock_, {1});
      simulation_.settle();
    }
    return true;
  }

  void bring(const Tape::Move& move, u32 number) {
    for (u32 n = 0; n < move.size; ++n) {
      if (move.kind == Tape::Move::kInput && hidden_[move.at + n]) {
        Byte& byte = memory_[move.address + n] = {hidden_[move.at + n], {}};
        for (u32 place = 0; simulation_.terms && place < 8; ++place)
          byte.literals[place] = simulation_.terms->input(move.at + n, place);
      } else if (move.kind == Tape::Move::kRead && memory_.contains(move.address + n)) {
        responses_[number][n] = memory_[move.address + n];
      } else if (move.kind == Tape::Move::kDeliver && responses_[move.address].contains(n)) {
        shown_[move.at + n] = responses_[move.address][n];
      }
    }
  }

  Value shown(const u64* frame, u32 word) {
    Value value{frame[word]};
    for (u32 n = 0; !shown_.empty() && n < 8; ++n) {
      if (shown_.contains(8 * word + n)) value.taint |= u64{shown_[8 * word + n].taint} << 8 * n;
    }
    if (simulation_.terms && value.taint) {
      simulation_.terms->describe(
          value, [&](u32 place) { return shown_[8 * word + place / 8].literals[place % 8]; });
    }
    return value;
  }

  void store(const Tape::Move& move, const u64* frame) {
    const u32 word = report_.pin = move.at / 8, shift = move.at % 8 * 8;
    const Value& value = simulation_[pins_[word].node];
    if (u8((value.bits ^ frame[word]) >> shift)) throw Ended{Outcome::kDisagrees};
    Byte byte{u8(value.taint >> shift), {}};
    for (u32 place = 0; simulation_.terms && place < 8; ++place)
      byte.literals[place] = simulation_.terms->literal(value, shift + place);
    byte.taint ? void(memory_[move.address] = byte) : void(memory_.erase(move.address));
  }

  bool judge(const u64* frame, Questions* questions) {
    changes_.clear();
    for (u32 word = 0; word < pins_.size(); ++word) {
      const Pin& pin = pins_[word];
      const bool counts =
          pin.role == Pin::kHeeded || (pin.role == Pin::kObserved && *frame == Tape::kMeasured);
      if (!counts || !frame[pin.guard]) continue;
      const Value& value = simulation_[pin.node];
      if (value.bits == frame[word] && !value.taint) continue;
      report_.pin = word;
      if (value.bits != frame[word]) throw Ended{Outcome::kDisagrees};
      if (!questions) return false;
      questions->add_changes(value, changes_);
    }
    if (changes_.empty()) return true;
    const Answer answer = questions->ask(changes_);
    if (answer != kNo) throw Ended{answer == kYes ? Outcome::kWitness : Outcome::kTimedOut};
    questions->hold_sources(changes_);
    return false;
  }

  const Circuit circuit_;
  const std::vector<Pin> pins_;
  Simulation simulation_;
  const Simulation::State powered_up_;
  u32 clock_ = 0;
  std::vector<u64> boot_;
  std::optional<std::pair<Simulation::State, Probes>> booted_;

  const u8* hidden_ = nullptr;
  Bytes memory_, shown_;
  std::unordered_map<u32, Bytes> responses_;
  std::vector<Literal> changes_;
  Report report_{};

 public:
  Probes probes;
};

}  // namespace

RVZ_EXPORT Follower* rvz_follower_new(const u8* circuit, const u8* pins) {
  return new Follower(circuit, pins);
}

RVZ_EXPORT void rvz_follower_free(Follower* follower) { delete follower; }

RVZ_EXPORT const char* rvz_follow(Follower* follower, const Tapes* tapes, u8* input, u8* hidden,
                                  u32 size, Solver solver, Report* report) {
  return guarded([&] { *report = follower->follow(*tapes, {input, size}, hidden, solver); });
}

RVZ_EXPORT void rvz_follower_probes(Follower* follower, u8* features, u8* ways, u8* reached) {
  follower->probes.report(follower->simulation(), features, ways, reached);
}

}  // namespace rvz::netlist
