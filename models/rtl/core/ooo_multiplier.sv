// Pipelined multiplier: two cycles, whatever the operands.
module ooo_multiplier
  import ooo_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input exec_t     exec_i,
    input rob_mask_t kill_i,

    output result_t result_o
);

  always_ff @(posedge clk_i) begin
    result_o.valid <= 1'b0;
    if (rst_ni && exec_i.valid && exec_i.op == OpMul && !kill_i[exec_i.tag]) begin
      automatic logic signed [32:0] a = {exec_i.a[31] && exec_i.funct3[1:0] != 2'b11, exec_i.a};
      automatic logic signed [32:0] b = {exec_i.b[31] && !exec_i.funct3[1], exec_i.b};
      automatic logic signed [63:0] product = 64'(a) * 64'(b);
      result_o <= '{
          valid: 1'b1,
          tag: exec_i.tag,
          fault: 1'b0,
          cause: ExcIllegal,
          value: exec_i.funct3[1:0] == '0 ? product[31:0] : product[63:32]
      };
    end
  end

  logic unused_exec;
  assign unused_exec =
      ^{exec_i.funct3[2], exec_i.alt, exec_i.transfer, exec_i.pc, exec_i.link, exec_i.imm};

endmodule
