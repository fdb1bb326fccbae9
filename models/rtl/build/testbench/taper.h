// Writes the tape of a run, for the netlist to replay.
#pragma once

#include "memory_port.h"
#include "pins.h"
#include "tape.h"

namespace rvz {

class Taper {
 public:
  explicit operator bool() const { return tape_; }

  void start_boot(Vdut& top, u32 reset_cycles) {
    boot_ = {}, tape_ = &boot_, has_input_ = false;
    top.rst_ni = 0;
    for (u32 n = 0; n < reset_cycles; ++n) take(top, Tape::kReset, false);
    top.rst_ni = 1;
  }

  void start_runs() {
    tape_ = &runs_, has_input_ = false;
    runs_.frames.clear(), runs_.moves.clear();
    runs_.count = runs_.watched = 0;
  }

  void stop() { tape_ = nullptr; }

  // Call it once the inputs have settled, while the clock is low.
  void take(Vdut& top, Tape::Phase phase, bool is_watched) {
    std::vector<u64>& frames = tape_->frames;
    tape_->watched = is_watched ? tape_->count + 1 : tape_->watched;
    if (++tape_->count > kMostFrames) return;
    frames.push_back(phase);
    each_port(top, [&](const void* port, size_t size) {
      frames.resize(frames.size() + (size + 7) / 8);
      std::memcpy(&frames.back() - (size - 1) / 8, port, size);
    });
  }

  // The moves matter only in the last run, which has the input in question.
  void note_input(const Image& image, const BusMemory& memory) {
    has_input_ = true;
    u32 at = 0;
    for (const Span& span : image.inputs)
      add(tape_->count, Tape::Move::kInput, memory.on_bus(span.address), span.size, at),
          at += span.size;
  }

  // These three follow `take`, but for a response that was delivered before it.
  u32 note_read(u32 address, u32 size) {
    return add(tape_->count - 1, Tape::Move::kRead, address & -size, size, 0);
  }

  template <class Bus>
  void note_delivery(Vdut& top, const Response* response, bool is_taken) {
    const auto* rdata = Bus::rdata(top);
    if (!response || !response->move) return;
    add(tape_->count - is_taken, Tape::Move::kDeliver, response->move, sizeof *rdata,
        offset(top, rdata));
  }

  void note_write(Vdut& top, const void* wdata, u32 at, u32 address, u32 lanes) {
    for (u32 n = 0; n < 4; ++n) {
      if (lanes >> n & 1)
        add(tape_->count - 1, Tape::Move::kWrite, address + n, 1, offset(top, wdata) + at + n);
    }
  }

  Tapes tapes() const {
    const bool is_whole = has_input_ && std::max(boot_.count, runs_.watched) <= kMostFrames;
    return {boot_.frames.data(),
            runs_.frames.data(),
            runs_.moves.data(),
            boot_.count,
            runs_.watched,
            u32(runs_.moves.size()),
            is_whole};
  }

 private:
  static constexpr u32 kMostFrames = 1 << 16;

  template <class Visit>
  static void each_port(Vdut& top, Visit visit) {
#define RVZ_PORT(name) visit(&top.name, sizeof top.name);
#include "ports.inc"
  }

  static u32 offset(Vdut& top, const void* wanted) {
    u32 at = 8, found = 0;
    each_port(top, [&](const void* port, size_t size) {
      found = port == wanted ? at : found;
      at += (size + 7) / 8 * 8;
    });
    return found;
  }

  // Returns its number, or 0 if it is not kept.
  u32 add(u32 frame, Tape::Move::Kind kind, u32 address, u32 size, u32 at) {
    if (!has_input_ || frame >= kMostFrames) return 0;
    tape_->moves.push_back({frame, kind, address, size, at});
    return tape_->moves.size() - 1;
  }

  Tape boot_, runs_;
  Tape* tape_ = nullptr;
  bool has_input_ = false;
};

}  // namespace rvz
