// Libra's contexts, and how each kind of instruction moves through a folded region.
//
// A region's levels are interleaved, so that the instructions at one distance from its branch form
// a slice. Which of them runs, the offset, is secret. All else here is public.
package libra_pkg;

  localparam logic [11:0] LibraCsr = 12'h7ff;

  // All zero is the initial context: one block, at offset 0.
  typedef struct packed {
    logic [5:0] left;    // words from this slice's start to the end of a terminating level, or 0
    logic [3:0] offset;
    logic [3:0] last;    // the level's blocks, less one
  } context_t;

  typedef struct packed {
    context_t caller;
    context_t current;
  } contexts_t;

  typedef struct packed {
    logic [31:0] pc;
    contexts_t   contexts;
  } place_t;

  function automatic logic is_folded(context_t c);
    return c != '0;
  endfunction

  function automatic logic [31:0] slice_of(logic [31:0] pc, logic [3:0] offset);
    return pc - {26'b0, offset, 2'b0};
  endfunction

  function automatic logic [31:0] slice_bytes(logic [3:0] last);
    return {26'b0, last, 2'b0} + 32'd4;
  endfunction

  function automatic place_t advance(place_t here);
    context_t c = here.contexts.current;
    place_t next = '{pc: here.pc + slice_bytes(c.last), contexts: here.contexts};
    if (c.left > 6'(c.last) + 1'b1) begin
      next.contexts.current.left = c.left - 6'(c.last) - 1'b1;
    end else if (c.left != '0) begin
      next.pc = slice_of(next.pc, c.offset);
      next.contexts.current = '0;
    end
    return next;
  endfunction

  // The context stays, and so does the end of a terminating level. Jumping out of that ends it.
  function automatic place_t jump(place_t here, logic [31:0] target);
    place_t next = '{pc: target, contexts: here.contexts};
    if (here.contexts.current.left != '0) begin
      logic [31:0] left = 32'(here.contexts.current.left) - 32'($signed(target - here.pc) >>> 2);
      next.contexts.current.left = left[5:0];
      if (left <= 32'(here.contexts.current.offset) || left > 32'd63) next.contexts.current = '0;
    end
    return next;
  endfunction

  // The context that a level-offset branch leads to.
  function automatic context_t level(logic [12:1] imm, logic terminating, logic taken);
    if (!terminating) return '{left: '0, offset: taken ? imm[8:5] : imm[12:9], last: imm[4:1]};
    return '{
        left: 6'(imm[3:1]) * (6'(imm[6:4]) + 1'b1),
        offset: {1'b0, taken ? imm[9:7] : imm[12:10]},
        last: 4'(imm[6:4])
    };
  endfunction

  // No offset may lie outside its level, or fetch would show it.
  function automatic logic is_valid(logic [12:1] imm, logic terminating);
    if (terminating) return imm[9:7] <= imm[6:4] && imm[12:10] <= imm[6:4];
    return imm[8:5] <= imm[4:1] && imm[12:9] <= imm[4:1];
  endfunction

  function automatic place_t enter(place_t here, logic [12:1] imm, logic terminating, logic taken);
    place_t next = here;
    next.contexts.current = terminating && imm[3:1] == '0 ? '0 : level(imm, terminating, taken);
    next.pc = slice_of(here.pc, here.contexts.current.offset) +
              slice_bytes(here.contexts.current.last) + {26'b0, next.contexts.current.offset, 2'b0};
    return next;
  endfunction

  // A push drops the older context, and a pop refills with the initial one.
  function automatic place_t call(place_t here, logic [31:0] target, logic folded, logic side);
    place_t next = advance(here);
    next.contexts = '{
        caller: next.contexts.current,
        current: '{left: '0, offset: 4'(folded && side), last: 4'(folded)}
    };
    next.pc = target + {29'b0, folded && side, 2'b0};
    return next;
  endfunction

  function automatic contexts_t popped(context_t caller);
    return '{caller: '0, current: caller};
  endfunction

endpackage
