// Chooses where fetch goes after an instruction, or that it must wait for a redirect.
//
// This is the only reader of the predictors, so a defence that replays a trace, steps through
// slices or runs both paths overrides one decision, here.
module ooo_next_pc
  import ooo_pkg::*;
(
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

  // The ISA's hints: x1 and x5 are link registers.
  logic rd_links, rs1_links;
  assign rd_links  = instr_i[11:7] inside {5'd1, 5'd5};
  assign rs1_links = instr_i[19:15] inside {5'd1, 5'd5};

  always_comb begin
    prediction_o = '{
        next_pc: pc_i + 32'd4,
        guess: SquashNone,
        crypto: crypto_i,
        traced: 1'b0,
        ctx: ctx_i
    };
    push_o = 1'b0;
    wait_o = 1'b0;

    // A misaligned target traps, so fetch never follows one.
    unique case (instr_i[6:0])
      OpcodeBranch: begin
        prediction_o.guess = SquashPht;
        if (pht_taken_i && !instr_i[8]) begin
          prediction_o.next_pc =
              pc_i + {{20{instr_i[31]}}, instr_i[7], instr_i[30:25], instr_i[11:8], 1'b0};
        end
      end
      OpcodeJal: begin
        push_o = rd_links;
        if (!instr_i[21]) begin
          prediction_o.next_pc =
              pc_i + {{12{instr_i[31]}}, instr_i[19:12], instr_i[20], instr_i[30:21], 1'b0};
        end
      end
      OpcodeJalr: begin
        push_o = rd_links;
        if (rs1_links && !rd_links) begin
          wait_o = !rsb_valid_i;
          if (rsb_valid_i) begin
            prediction_o.next_pc = rsb_target_i;
            prediction_o.guess = SquashRsb;
            prediction_o.ctx.rsb_top = ctx_i.rsb_top - 1'b1;
            prediction_o.ctx.rsb_depth = ctx_i.rsb_depth - 1'b1;
          end
        end else begin
          wait_o = !btb_valid_i;
          if (btb_valid_i) begin
            prediction_o.next_pc = btb_target_i;
            prediction_o.guess   = SquashBtb;
          end
        end
      end
      // Each of these redirects when it commits, so nothing runs ahead of a fence.
      OpcodeMiscMem, OpcodeSystem: wait_o = 1'b1;
      default: ;
    endcase

    // Crypto code takes nothing from the predictors, and gives them nothing.
    if (crypto_i) begin
      push_o = 1'b0;
      prediction_o.ctx = ctx_i;
      if (instr_i[6:0] inside {OpcodeBranch, OpcodeJalr}) begin
        wait_o = !replay_valid_i;
        prediction_o.next_pc = replay_target_i;
        prediction_o.guess = replay_valid_i ? SquashBtu : SquashNone;
        prediction_o.traced = replay_traced_i;
      end
      if (ctx_i.called) begin  // its return will not pop what the call to it pushed
        prediction_o.ctx.rsb_top   = ctx_i.rsb_top - 1'b1;
        prediction_o.ctx.rsb_depth = ctx_i.rsb_depth - 1'b1;
      end
    end

    prediction_o.ctx.called = push_o;
    if (push_o) begin
      prediction_o.ctx.rsb_top = ctx_i.rsb_top + 1'b1;
      if (32'(ctx_i.rsb_depth) != RsbEntries) prediction_o.ctx.rsb_depth = ctx_i.rsb_depth + 1'b1;
    end
  end

endmodule
