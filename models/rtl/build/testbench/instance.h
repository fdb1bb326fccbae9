// One instance of the design, as it powers up, and snapshots of it.
#pragma once

#include "Vdut.h"
#include "Vdut__Syms.h"
#include "Vdut___024root.h"
#include "containment.h"
#include "evaluate.h"
#include "pins.h"

namespace rvz {

class Instance {
 public:
  // How what no reset reaches starts. These are Verilator's numbers.
  enum Fill { kZeros, kOnes, kRandom };

  Instance(Fill fill, int seed) {
    const char* name = "revizor";
    context_.commandArgs(1, &name);  // or $test$plusargs would stop the design
    context_.threads(1);             // or it would start one for each of the machine's cores
    context_.randReset(fill);
    context_.randSeed(seed + 1);
#if VM_TRACE
    context_.traceEverOn(true);
#endif
    top_ = std::make_unique<Vdut>(&context_);
  }

  ~Instance() { enter(); }

  // Verilator's runtime goes by the thread's context, which is the one made last and may be gone.
  Vdut& enter() {
    Verilated::threadContextp(&context_);
    return *top_;
  }

  // Until the reset has taken hold, the state may break the design's own assertions.
  void reset(u32 cycles, const u32 (&bus_options)[3]) {
    Vdut& top = enter();
    prepare<InstructionBus>(bus_options[0]);
    prepare<DataBus>(bus_options[1]);
    prepare<DeviceBus>(bus_options[2]);
    set(Pins::flush(top), 0);
    set(Pins::evict(top), 0);
    set(Pins::context_switch(top), 0);
    context_.assertOn(false);
    Containment::is_running = false;
    top.clk_i = 0;
    top.rst_ni = 1;
    top.eval();
    Containment::ignores_stops = true;
    top.rst_ni = 0;
    for (u32 i = 0; i < 2 * cycles; ++i) {
      top.clk_i = i % 2;
      top.eval();
      Containment::note_cycle();
    }
    Containment::is_running = true, Containment::ignores_stops = false;
    top.rst_ni = 1;
    context_.assertOn(true);
  }

  // Verilator keeps all of a design's state in its symbol table, which a snapshot copies back
  // into the same object. The build turns snapshots off if that state points to the heap.
  const u8* bytes() const { return reinterpret_cast<const u8*>(top_->rootp->vlSymsp); }

  void save(std::vector<u8>& state) const { state.assign(bytes(), bytes() + sizeof(Vdut__Syms)); }

  bool is_in(const std::vector<u8>& state) const {
    return std::memcmp(bytes(), state.data(), sizeof(Vdut__Syms)) == 0;
  }

  void restore(std::vector<u8>& state) {
    Vdut__Syms& live = *top_->rootp->vlSymsp;
    auto& saved = *reinterpret_cast<Vdut__Syms*>(state.data());
    // A queue of delayed assignments is empty between evaluations, but owns memory on the heap.
#define RVZ_QUEUE(member)                                                          \
  std::memcpy(static_cast<void*>(&saved.member), static_cast<void*>(&live.member), \
              sizeof live.member);
#include "queues.inc"
    std::memcpy(static_cast<void*>(&live), &saved, sizeof live);
  }

 private:
  template <class Bus>
  void prepare(u32 options) {
    set(Bus::options(*top_), options);
    set(Bus::ready(*top_), 0);
    set(Bus::rvalid(*top_), 0);
    set(Bus::stalls(*top_), 0);
  }

  VerilatedContext context_;
  std::unique_ptr<Vdut> top_;
};

}  // namespace rvz
