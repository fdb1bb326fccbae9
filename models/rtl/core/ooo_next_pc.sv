// Chooses where fetch goes after an instruction, or that it must wait for a redirect.
//
// This is the only reader of the predictors, so a defence that replays a trace, steps through
// slices or runs both paths overrides one decision, here.
module ooo_next_pc
  import ooo_pkg::*;
  import libra_pkg::*;
#(
    parameter bit Libra = 1'b0,
    parameter bit Sempe = 1'b0,
    parameter bit Cfi   = 1'b0
) (
    input word_t      pc_i,
    input word_t      instr_i,
    input fetch_ctx_t ctx_i,

    input logic  pht_taken_i,
    input logic  btb_valid_i,
    input word_t btb_target_i,
    input logic  rsb_valid_i,
    input word_t rsb_target_i,

    input logic  crypto_i,
    input logic  replay_valid_i,
    input logic  replay_traced_i,
    input word_t replay_target_i,

    output prediction_t prediction_o,
    output logic        push_o,
    output logic        wait_o
);

  logic is_jal, is_jalr, is_level_call, is_level_branch, folded, returns_folded, pop, may_guess;
  logic is_pad;
  transfer_e kind;
  word_t jal_target;

  assign is_level_call = Libra && instr_i[6:0] inside {OpcodeLeftJal, OpcodeRightJal};
  assign is_level_branch = Libra && instr_i[6:0] inside {OpcodeLo, OpcodeTlo};
  // A misaligned target traps, so fetch never follows one.
  assign is_jal = (instr_i[6:0] == OpcodeJal || is_level_call) && !instr_i[21];
  assign is_jalr = instr_i[6:0] == OpcodeJalr;
  assign is_pad = instr_i[11:0] == {5'b0, OpcodeAuipc};
  assign kind = is_level_call ? TransferCall : jump_kind(instr_i[11:7], is_jalr ? instr_i[19:15] : '0);
  assign jal_target =
      pc_i + {{12{instr_i[31]}}, instr_i[19:12], instr_i[20], instr_i[30:21], 1'b0};

  // In a folded region an address holds the level offset, and so does the return address of a call
  // from one. No predictor may see either (Libra HR2).
  assign folded = Libra && is_folded(ctx_i.libra.current);
  assign returns_folded = Libra && is_jalr && kind == TransferReturn && is_folded(ctx_i.libra.caller);

  // The outermost return leaves the program, so no guess about it may lead back in.
  assign may_guess = kind != TransferReturn ? btb_valid_i : rsb_valid_i && (!Cfi || ctx_i.cfi.calls > 1);

  always_comb begin
    prediction_o = '{
        next_pc: pc_i + 32'd4,
        guess: SquashNone,
        hidden: crypto_i || folded || returns_folded || is_level_branch,
        traced: 1'b0,
        secure: Sempe && ctx_i.prefixed && instr_i[6:0] == OpcodeBranch,
        unlanded: Cfi && ctx_i.cfi.needs_pad && !is_pad,
        labelled: Cfi && ctx_i.cfi.needs_pad && is_pad && instr_i[31:12] != '0,
        ctx: ctx_i,
        contexts: Libra ? ctx_i.libra : '0
    };
    prediction_o.ctx.prefixed = Sempe && instr_i == SecurePrefix;
    if (is_jal) prediction_o.next_pc = jal_target;
    if (Libra) begin
      automatic place_t here = '{pc: pc_i, contexts: ctx_i.libra};
      automatic place_t next = is_jal ? jump(here, jal_target) : advance(here);
      if (is_jal && kind == TransferCall) next = call(here, jal_target, is_level_call, instr_i[0]);
      {prediction_o.next_pc, prediction_o.ctx.libra} = next;
      // A jump that is predicted lies between initial contexts, and only a call's caller is new.
      if (is_jalr && kind == TransferCall && !folded) prediction_o.ctx.libra = '0;
    end

    push_o = (is_jal || is_jalr) && kind == TransferCall && !crypto_i && !folded;
    pop = is_jalr && kind == TransferReturn && !crypto_i && !returns_folded && rsb_valid_i;
    // Crypto code's return will not pop what the call to it pushed.
    pop |= crypto_i && ctx_i.rsb.called;
    // Each of these redirects when it commits, so nothing runs ahead of a fence.
    wait_o = instr_i[6:0] inside {OpcodeMiscMem, OpcodeSystem} || is_level_branch;
    wait_o |= prediction_o.labelled;
    wait_o |= (Sempe && instr_i == Eosjmp) || prediction_o.unlanded;

    // An sJMP always falls through, and needs no guess.
    if ((instr_i[6:0] == OpcodeBranch && !prediction_o.secure) || is_jalr) begin
      if (crypto_i && replay_valid_i) begin
        prediction_o.next_pc = replay_target_i;
        prediction_o.guess   = SquashBtu;
        prediction_o.traced  = replay_traced_i;
      end else if (prediction_o.hidden) begin
        wait_o = 1'b1;
      end else if (!is_jalr) begin
        prediction_o.guess = SquashPht;
        if (pht_taken_i && !instr_i[8]) begin
          prediction_o.next_pc =
              pc_i + {{20{instr_i[31]}}, instr_i[7], instr_i[30:25], instr_i[11:8], 1'b0};
        end
      end else if (may_guess) begin
        prediction_o.next_pc = kind == TransferReturn ? rsb_target_i : btb_target_i;
        prediction_o.guess   = kind == TransferReturn ? SquashRsb : SquashBtb;
      end else begin
        wait_o = 1'b1;
      end
    end

    if (Cfi) begin
      prediction_o.ctx.cfi.needs_pad = expects_pad(instr_i[19:15]) && is_jalr;
      if (push_o) prediction_o.ctx.cfi.calls = ctx_i.cfi.calls + 1'b1;
      if (is_jalr && kind == TransferReturn) prediction_o.ctx.cfi.calls = ctx_i.cfi.calls - 1'b1;
    end

    prediction_o.ctx.rsb.called = push_o;
    if (push_o) begin
      prediction_o.ctx.rsb.top = ctx_i.rsb.top + 1'b1;
      if (32'(ctx_i.rsb.depth) != RsbEntries) prediction_o.ctx.rsb.depth = ctx_i.rsb.depth + 1'b1;
    end else if (pop) begin
      prediction_o.ctx.rsb.top   = ctx_i.rsb.top - 1'b1;
      prediction_o.ctx.rsb.depth = ctx_i.rsb.depth - 1'b1;
    end
  end

endmodule
