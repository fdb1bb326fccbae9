// Resolves branches and indirect jumps. The outcome takes effect in the following cycle.
module ooo_branch_unit
  import ooo_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input exec_t       exec_i,
    input prediction_t prediction_i,
    input rob_mask_t   kill_i,

    output result_t   result_o,
    output redirect_t redirect_o,
    output squash_e   squash_o,    // the predictor that was wrong, if one was
    output training_t training_o
);

  always_ff @(posedge clk_i) begin
    result_o.valid <= 1'b0;
    redirect_o.valid <= 1'b0;
    squash_o <= SquashNone;
    training_o.conditional <= 1'b0;
    training_o.indirect <= 1'b0;

    if (rst_ni && exec_i.valid && !kill_i[exec_i.tag]) begin
      automatic logic jump = exec_i.op == OpJalr;
      automatic logic holds = !exec_i.funct3[2] ? exec_i.a == exec_i.b :
          exec_i.funct3[1] ? exec_i.a < exec_i.b : $signed(exec_i.a) < $signed(exec_i.b);
      automatic logic taken = jump || holds != exec_i.funct3[0];
      automatic word_t target = ((jump ? exec_i.a : exec_i.pc) + exec_i.imm) & ~32'd1;
      automatic logic fault = taken && target[1];
      automatic word_t next_pc = taken && !fault ? target : exec_i.pc + 32'd4;
      // Without a guess, fetch is waiting for this redirect.
      automatic logic wrong = prediction_i.guess == SquashNone || prediction_i.next_pc != next_pc;

      result_o <= '{
          valid: 1'b1,
          tag: exec_i.tag,
          fault: fault,
          cause: ExcFetchMisaligned,
          value: fault ? '0 : exec_i.pc + 32'd4
      };
      redirect_o <= '{valid: wrong, pc: next_pc, ctx: prediction_i.ctx};
      if (wrong) squash_o <= prediction_i.guess;
      training_o <= '{
          conditional: !jump && !prediction_i.crypto,
          taken: taken,
          indirect: jump && !fault && prediction_i.guess != SquashRsb && !prediction_i.crypto,
          pc: exec_i.pc,
          target: target
      };
    end
  end

  logic unused;
  assign unused = exec_i.alt ^ prediction_i.traced;

endmodule
