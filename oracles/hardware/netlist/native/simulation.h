// Simulates a circuit with taint, and on request with terms. Only what has changed is evaluated.
#pragma once

#include "terms.h"

namespace rvz::netlist {

class Simulation {
 public:
  struct State {
    std::vector<Value> nodes, words, edges;  // the last are the clocks as they were last seen
    std::vector<u64> taints;                 // that each memory has had
  };

  explicit Simulation(const Circuit& circuit);

  const Value& operator[](u32 node) const { return state.nodes[node]; }
  void set(u32 node, const Value& value);
  // Until the logic is still, and no clock has an edge that has not acted.
  void settle();

  State state;  // it may be copied, or replaced, once settled
  Terms* terms = nullptr;

 private:
  struct Domain {
    std::vector<Register> registers;
    std::vector<Write> writes;
  };

  void touch(u32 node);
  void propagate();
  bool clock();
  void write(const Write& port, const Value& edge);
  Value evaluate(const Node& node);
  Value gather(const Node& node);
  Value read(const Node& node);
  Value apply(Op op, u32 width, const Value& a, const Value& b);
  Value mux(const Value& a, const Value& b, const Value& select, u32 place);
  Value merge(const Value& a, const Value& b, const Value& mask);

  const Circuit& circuit_;
  std::vector<u32> first_reader_, readers_, first_word_;
  std::vector<u64> due_;  // a bit for each node that has to be evaluated
  u32 earliest_ = 0;      // no word of `due_` before this one has any
  std::vector<Domain> domains_;
  std::vector<std::pair<u32, Value>> updates_;
};

}  // namespace rvz::netlist
