// Single-cycle integer unit. It also writes the link register of a direct jump.
module ooo_alu
  import ooo_pkg::*;
(
    input  exec_t   exec_i,
    output result_t result_o
);

  word_t a, b, value;
  assign a = exec_i.a;
  assign b = exec_i.op == OpAlu ? exec_i.b : exec_i.imm;

  always_comb begin
    unique case (exec_i.funct3)
      3'b000: value = exec_i.alt ? a - b : a + b;
      3'b001: value = a << b[4:0];
      3'b010: value = word_t'($signed(a) < $signed(b));
      3'b011: value = word_t'(a < b);
      3'b100: value = a ^ b;
      3'b101: value = exec_i.alt ? word_t'($signed(a) >>> b[4:0]) : a >> b[4:0];
      3'b110: value = a | b;
      3'b111: value = a & b;
    endcase
    if (exec_i.op == OpAuipc) value = exec_i.pc + exec_i.imm;
    if (exec_i.op == OpJal) value = exec_i.link;
  end

  assign result_o =
      '{valid: exec_i.valid, tag: exec_i.tag, fault: 1'b0, cause: ExcIllegal, value: value};

  logic unused_exec;
  assign unused_exec = ^exec_i.transfer;

endmodule
