// A run at the wrapper's ports, cycle by cycle. The testbench writes it, and the netlist replays
// it.
#pragma once

#include "image.h"

namespace rvz {

struct Tape {
  // The first word of a frame. The ports follow in the order of their names, each from a new word.
  enum Phase : u64 { kReset, kQuiet, kMeasured };

  // How bytes of the input get to the ports, and back to memory. `at` counts bytes.
  struct Move {
    enum Kind : u32 {
      kInput,    // the input from `at` lies at this address
      kRead,     // a response is made from this address, and is known by this move's number
      kDeliver,  // the response with the number `address` is in the frame, from `at`
      kWrite,    // the frame from `at` goes to this address
    };
    u32 frame;
    Kind kind;
    u32 address, size, at;
  };

  std::vector<u64> frames;
  std::vector<Move> moves;
  u32 count = 0;    // of frames
  u32 watched = 0;  // up to the last in which anything is observed
};

// A view of the tapes of booting and of the runs since, which passes between the two libraries.
struct Tapes {
  const u64 *boot, *frames;
  const Tape::Move* moves;
  u32 boot_count, count, move_count, is_whole;
};

}  // namespace rvz
