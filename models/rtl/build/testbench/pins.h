// The wrapper's ports. Each function gives a pointer to one, or null if the wrapper lacks it, which
// the compiler then knows.
#pragma once

#include "Vdut.h"
#include "image.h"

namespace rvz {

#define RVZ_PIN(name, port)                 \
  template <class Top>                      \
  static auto* name(Top& top) {             \
    if constexpr (requires { top.port; }) { \
      return &top.port;                     \
    } else {                                \
      return static_cast<u32*>(nullptr);    \
    }                                       \
  }

#define RVZ_BUS(bus)                      \
  RVZ_PIN(valid, bus##_valid_o)           \
  RVZ_PIN(address, bus##_addr_o)          \
  RVZ_PIN(size, bus##_size_o)             \
  RVZ_PIN(id, bus##_id_o)                 \
  RVZ_PIN(lanes, bus##_wstrb_o)           \
  RVZ_PIN(wdata, bus##_wdata_o)           \
  RVZ_PIN(fetch, bus##_fetch_o)           \
  RVZ_PIN(attributes, bus##_attributes_o) \
  RVZ_PIN(instant, bus##_instant_o)       \
  RVZ_PIN(options, bus##_options_i)       \
  RVZ_PIN(ready, bus##_ready_i)           \
  RVZ_PIN(stalls, bus##_stalls_i)         \
  RVZ_PIN(rvalid, bus##_rvalid_i)         \
  RVZ_PIN(rid, bus##_rid_i)               \
  RVZ_PIN(error, bus##_error_i)           \
  RVZ_PIN(rdata, bus##_rdata_i)

struct InstructionBus {
  static constexpr bool kFetches = true;
  RVZ_BUS(ibus)
};

struct DataBus {
  static constexpr bool kFetches = false;
  RVZ_BUS(dbus)
};

struct DeviceBus {
  static constexpr bool kFetches = false;
  RVZ_BUS(iobus)
};

struct Pins {
  RVZ_PIN(evict, evict_valid_i)
  RVZ_PIN(evict_address, evict_addr_i)
  RVZ_PIN(evict_ready, evict_ready_o)
  RVZ_PIN(evicted, evict_done_o)
  RVZ_PIN(registers, registers_o)
  RVZ_PIN(flush, flush_i)
  RVZ_PIN(context_switch, switch_i)
  RVZ_PIN(timer, timer_i)
  RVZ_PIN(external, external_i)
  RVZ_PIN(halted, halted_o)
  RVZ_PIN(retire, retire_o)
  RVZ_PIN(cache, cache_o)
  RVZ_PIN(predictor, predictor_o)
  RVZ_PIN(ports, ports_o)
  RVZ_PIN(tlb, tlb_o)
  RVZ_PIN(events, events_o)
  RVZ_PIN(squash_cause, squash_cause_o)
  RVZ_PIN(squash_transient, squash_transient_o)
};

template <class Port>
u64 get(const Port* port, u64 otherwise = 0) {
  return port ? *port : otherwise;
}

template <class Port>
void set(Port* port, u64 value) {
  if (port) *port = value;
}

// Whether responses may come in the cycle of their request. In a generated wrapper, that depends on
// the bus's options.
template <class Bus>
bool is_instant(Vdut& top) {
  return Bus::options(top) ? get(Bus::instant(top)) : Bus::instant(top) != nullptr;
}

}  // namespace rvz
