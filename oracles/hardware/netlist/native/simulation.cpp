#include "simulation.h"

#include <numeric>
#include <utility>

namespace rvz::netlist {
namespace {

constexpr u32 kMostEdges = 16;        // that follow from each other
constexpr u64 kMostEvaluations = 64;  // for each node, before a loop counts as unstable
constexpr u32 kMostAddressBits = 10;  // that are tainted

// Calls `visit` with each index below `size` that an address may be.
template <class Visit>
void possible(const Value& address, u64 size, Visit visit) {
  const u64 open = address.taint & low_bits(std::max<u32>(std::bit_width(size - 1), 1));
  if (std::popcount(open) > int{kMostAddressBits}) throw Ended{Outcome::kTooLarge};
  for (u64 some = open;; some = (some - 1) & open) {
    if ((address.least() | some) < size) visit(address.least() | some);
    if (!some) return;
  }
}

}  // namespace

Simulation::Simulation(const Circuit& circuit)
    : circuit_(circuit), domains_(circuit.clocks.size()) {
  const u32 count = circuit.nodes.size();
  std::vector<std::pair<u32, u32>> reads;
  due_.resize(count / 64 + 1);
  for (u32 number = 0; number < count; ++number) {
    const Node& node = circuit.nodes[number];
    state.nodes.push_back({node.value});
    if (node.op == Op::kHeld) continue;
    due_[number / 64] |= u64{1} << number % 64;
    const auto note = [&](u32 operand) {
      if (operand != number) reads.push_back({operand, number});
    };
    if (node.op == Op::kGather) {
      for (u32 n = 0; n < node.b; ++n) note(circuit.pieces[node.a + n].node);
    } else {
      note(node.a), note(node.b);
    }
    if (node.op == Op::kMux || node.op == Op::kBlend) note(node.c);
  }
  std::ranges::sort(reads);
  reads.erase(std::unique(reads.begin(), reads.end()), reads.end());
  first_reader_.resize(count + 1);
  for (const auto& [operand, reader] : reads)
    ++first_reader_[operand + 1], readers_.push_back(reader);
  std::partial_sum(first_reader_.begin(), first_reader_.end(), first_reader_.begin());

  for (const Register& one : circuit.registers) domains_[one.clock].registers.push_back(one);
  for (const Write& one : circuit.writes) domains_[one.clock].writes.push_back(one);
  for (const u64 word : circuit.content) state.words.push_back({word});
  u32 at = 0;
  for (const Array& memory : circuit.memories)
    first_word_.push_back(std::exchange(at, at + memory.size));
  state.taints.resize(circuit.memories.size());
  propagate();
  for (const Clock& one : circuit.clocks) state.edges.push_back(state.nodes[one.edge]);
}

inline void Simulation::touch(u32 node) {
  const u32 *reader = readers_.data() + first_reader_[node],
            *end = readers_.data() + first_reader_[node + 1];
  if (reader != end) earliest_ = std::min(earliest_, *reader / 64);
  for (; reader != end; ++reader) due_[*reader / 64] |= u64{1} << *reader % 64;
}

void Simulation::set(u32 node, const Value& value) {
  if (state.nodes[node] == value) return;
  state.nodes[node] = value;
  touch(node);
}

void Simulation::settle() {
  propagate();
  for (u32 edges = 0; clock(); ++edges) {
    if (edges == kMostEdges) throw Ended{Outcome::kTooLarge};
    propagate();
  }
}

// A loop of words is left to finish the nodes behind it, and is then gone through again.
void Simulation::propagate() {
  u64 budget = kMostEvaluations * circuit_.nodes.size();
  while (earliest_ < due_.size()) {
    for (u32 at = std::exchange(earliest_, ~0u); at < due_.size(); ++at) {
      while (const u64 due = due_[at]) {
        if (!budget--) {
          std::ranges::fill(due_, 0);
          throw Ended{Outcome::kTooLarge};
        }
        due_[at] = due & (due - 1);
        const u32 number = 64 * at + std::countr_zero(due);
        set(number, evaluate(circuit_.nodes[number]));
      }
      if (earliest_ >= at) earliest_ = ~0u;
    }
  }
}

// Returns whether anything has changed. A gated clock may itself depend on a secret.
bool Simulation::clock() {
  updates_.clear();
  for (u32 number = 0; number < domains_.size(); ++number) {
    const Value &now = state.nodes[circuit_.clocks[number].edge],
                &reset = state.nodes[circuit_.clocks[number].reset];
    const Value before = std::exchange(state.edges[number], now);
    if (now == before && !reset.most()) continue;
    const Value rise = now == before ? Value{} : mux(now, {}, before, 0);
    const Value edge = apply(Op::kOr, 1, rise, reset);
    if (!edge.most()) continue;
    for (const Register& one : domains_[number].registers) {
      const Value &held = state.nodes[one.node], &next = state.nodes[one.next];
      if (held == next) continue;
      updates_.push_back({one.node, edge.taint ? mux(held, next, edge, 0) : next});
    }
    for (const Write& port : domains_[number].writes) {
      if (state.nodes[port.mask].most()) write(port, edge);
    }
  }
  for (const auto& [node, value] : updates_) set(node, value);
  return earliest_ < due_.size();
}

void Simulation::write(const Write& port, const Value& edge) {
  const Array& memory = circuit_.memories[port.memory];
  const Value &address = state.nodes[port.address], mask = mux({}, state.nodes[port.mask], edge, 0);
  possible(address, memory.size, [&](u64 index) {
    Value& word = state.words[first_word_[port.memory] + index];
    const Value own = mux({}, mask, apply(Op::kEq, 1, address, {index}), 0);
    const Value written = merge(word, state.nodes[port.data], own);
    state.taints[port.memory] |= written.taint;
    if (std::exchange(word, written) != written) touch(memory.anchor);
  });
}

inline Value Simulation::evaluate(const Node& node) {
  if (node.op == Op::kGather) return gather(node);
  const Value &a = state.nodes[node.a], &b = state.nodes[node.b];
  if (node.op == Op::kMux) return mux(a, b, state.nodes[node.c], node.place);
  if (node.op == Op::kBlend) return merge(a, b, state.nodes[node.c]);
  return node.op == Op::kRead ? read(node) : apply(node.op, node.width, a, b);
}

inline Value Simulation::gather(const Node& node) {
  const std::span pieces(circuit_.pieces.data() + node.a, node.b);
  Value result{node.value};
  for (const Piece& piece : pieces) {
    const Value& from = state.nodes[piece.node];
    result.bits |= (from.bits >> piece.shift & piece.mask) * piece.factor;
    result.taint |= (from.taint >> piece.shift & piece.mask) * piece.factor;
  }
  if (!terms || !result.taint) return result;
  std::array<Literal, 64> list;
  for (const Piece& piece : pieces) {
    const Value& from = state.nodes[piece.node];
    for (u64 copies = piece.factor; copies; copies &= copies - 1) {
      for (u64 rest = from.taint >> piece.shift & piece.mask; rest; rest &= rest - 1) {
        const u32 place = std::countr_zero(rest);
        list[std::countr_zero(copies) + place] = terms->literal(from, piece.shift + place);
      }
    }
  }
  terms->describe(result, [&](u32 place) { return list[place]; });
  return result;
}

// Past a memory's end, it is zero.
Value Simulation::read(const Node& node) {
  const Value& address = state.nodes[node.a];
  Value result;
  possible(address, circuit_.memories[node.c].size, [&](u64 index) {
    const Value& word = state.words[first_word_[node.c] + index];
    result = address.taint ? mux(result, word, apply(Op::kEq, 1, address, {index}), 0) : word;
  });
  return result;
}

inline Value Simulation::apply(Op op, u32 width, const Value& a, const Value& b) {
  Value result = compute(op, a, b);
  result.bits &= low_bits(width), result.taint &= low_bits(width);
  if (terms && result.taint) terms->describe(result, op, width, a, b);
  return result;
}

inline Value Simulation::mux(const Value& a, const Value& b, const Value& select, u32 place) {
  if (!(select.taint >> place & 1)) return *(select.bits >> place & 1 ? &b : &a);
  Value result = blend(a, b, spread(select.bits, place), ~u64{0});
  if (terms) {
    terms->describe(result, [&](u32 n) {
      return terms->choice(terms->literal(select, place), terms->literal(a, n),
                           terms->literal(b, n));
    });
  }
  return result;
}

Value Simulation::merge(const Value& a, const Value& b, const Value& mask) {
  Value result = blend(a, b, mask.bits, mask.taint);
  if (terms && result.taint) {
    terms->describe(result, [&](u32 n) {
      return terms->choice(terms->literal(mask, n), terms->literal(a, n), terms->literal(b, n));
    });
  }
  return result;
}

}  // namespace rvz::netlist
