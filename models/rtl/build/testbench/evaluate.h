// One evaluation of a design that has been reset.
#pragma once

#include "Vdut.h"

// Verilator's own `eval` takes locks and makes a virtual call for each scheduling region, which
// costs a small core a sixth of its time. Other releases may divide the work otherwise, and use it.
#if VERILATOR_VERSION_INTEGER == 5052000 && !VM_TRACE
void Vdut___024root___eval_sample(Vdut___024root*);
bool Vdut___024root___eval_ico(Vdut___024root*, CData is_first);
bool Vdut___024root___eval_act(Vdut___024root*);
bool Vdut___024root___eval_inact(Vdut___024root*);
bool Vdut___024root___eval_nba(Vdut___024root*);
bool Vdut___024root___eval_obs(Vdut___024root*);
bool Vdut___024root___eval_react(Vdut___024root*);
void Vdut___024root___eval_postponed(Vdut___024root*);

namespace rvz {

// A region that has done anything starts those before it again.
inline void evaluate(Vdut& top) {
  Vdut___024root* root = top.rootp;
  int rounds = 1000;
  Vdut___024root___eval_sample(root);
  for (bool is_first = true; Vdut___024root___eval_ico(root, is_first); is_first = false) {
    if (--rounds == 0) return top.eval();  // which reports a loop that does not settle
  }
  while (Vdut___024root___eval_act(root) || Vdut___024root___eval_inact(root) ||
         Vdut___024root___eval_nba(root) || Vdut___024root___eval_obs(root) ||
         Vdut___024root___eval_react(root)) {
    if (--rounds == 0) return top.eval();
  }
  Vdut___024root___eval_postponed(root);
}

}  // namespace rvz
#else
namespace rvz {

inline void evaluate(Vdut& top) { top.eval(); }

}  // namespace rvz
#endif
