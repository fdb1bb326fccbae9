// A design's netlist, as circuit.py packs it. The operations are those of words.py.
#pragma once

#include "image.h"

namespace rvz::netlist {

enum class Op : u8 { kHeld, kGather, kAnd, kOr, kXor, kMux, kBlend, kAdd, kSub, kMul, kEq, kRead };

struct Node {
  Op op;
  u8 width, place;
  u32 a, b, c;  // a gather has `b` pieces, from number `a`
  u64 value;
};

struct Piece {
  u32 node, shift;
  u64 mask, factor;
};

struct Clock {
  u32 edge, reset;
};

struct Register {
  u32 clock, node, next;
};

struct Write {
  u32 clock, memory, address, data, mask;
};

struct Array {
  u32 anchor, size;
};

struct Select {
  u32 node, place;
};

struct Circuit {
  std::vector<Node> nodes;
  std::vector<Piece> pieces;
  std::vector<Clock> clocks;
  std::vector<Register> registers;
  std::vector<Write> writes;
  std::vector<Array> memories;
  std::vector<u64> content;  // of all the memories, at power-up
  std::vector<Select> selects;
  std::vector<u32> comparisons, counters;

  explicit Circuit(Reader in)
      : nodes(in.list<Node>()),
        pieces(in.list<Piece>()),
        clocks(in.list<Clock>()),
        registers(in.list<Register>()),
        writes(in.list<Write>()),
        memories(in.list<Array>()),
        content(in.list<u64>()),
        selects(in.list<Select>()),
        comparisons(in.list<u32>()),
        counters(in.list<u32>()) {}
};

// The simulation cannot go on. These follow `Outcome` in follower.py.
enum class Outcome : u32 { kClear, kWitness, kTimedOut, kTooLarge, kDisagrees };

struct Ended {
  Outcome outcome;
};

}  // namespace rvz::netlist
