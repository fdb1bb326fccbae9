// Restoring divider. It aligns the operands first and then takes one cycle per quotient bit, so its
// latency depends on both.
module ooo_divider
  import ooo_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  exec_t     exec_i,
    input  rob_mask_t kill_i,
    output logic      free_o,
    output logic      busy_o,

    output result_t result_o
);

  logic busy_q, want_remainder_q, negate_q;
  tag_t tag_q;
  logic [5:0] steps_q;
  word_t remainder_q, divisor_q, quotient_q;

  function automatic logic [5:0] bit_length(word_t value);
    logic [5:0] length = '0;
    for (int unsigned i = 0; i < 32; i++) if (value[i]) length = 6'(i + 1);
    return length;
  endfunction

  logic start;
  word_t magnitude;
  assign start = exec_i.valid && exec_i.op == OpDiv;
  assign free_o = !busy_q && !start;
  assign busy_o = busy_q;
  assign magnitude = want_remainder_q ? remainder_q : quotient_q;
  assign result_o = '{
          valid: busy_q && steps_q == '0,
          tag: tag_q,
          fault: 1'b0,
          cause: ExcIllegal,
          value: negate_q ? -magnitude : magnitude
      };

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      busy_q <= 1'b0;
    end else if (start) begin
      automatic logic a_negative = !exec_i.funct3[0] && exec_i.a[31];
      automatic logic b_negative = !exec_i.funct3[0] && exec_i.b[31];
      automatic word_t a = a_negative ? -exec_i.a : exec_i.a;
      automatic word_t b = b_negative ? -exec_i.b : exec_i.b;
      automatic logic [5:0] shift = bit_length(a) - bit_length(b);
      busy_q <= !kill_i[exec_i.tag];
      tag_q <= exec_i.tag;
      want_remainder_q <= exec_i.funct3[1];
      negate_q <= exec_i.funct3[1] ? a_negative : a_negative != b_negative && b != '0;
      remainder_q <= a;
      divisor_q <= b << shift;
      quotient_q <= b == '0 ? '1 : '0;
      steps_q <= b == '0 || a < b ? '0 : shift + 1'b1;
    end else if (busy_q) begin
      busy_q <= steps_q != '0 && !kill_i[tag_q];
      steps_q <= steps_q - 1'b1;
      divisor_q <= divisor_q >> 1;
      quotient_q <= {quotient_q[30:0], remainder_q >= divisor_q};
      if (remainder_q >= divisor_q) remainder_q <= remainder_q - divisor_q;
    end
  end

  logic unused_exec;
  assign unused_exec =
      ^{exec_i.funct3[2], exec_i.alt, exec_i.transfer, exec_i.pc, exec_i.link, exec_i.imm};

`ifndef SYNTHESIS
  OneDivisionAtATime :
  assert property (@(posedge clk_i) disable iff (!rst_ni) start |-> !busy_q);
`endif

endmodule
