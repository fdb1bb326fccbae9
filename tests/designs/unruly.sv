// PicoRV32 with every bad habit. Each of five instructions ends the simulation in its own way.
module unruly (
    input  logic        clk, resetn, mem_ready,
    output logic        trap, mem_valid, mem_instr,
    output logic [31:0] mem_addr, mem_wdata,
    output logic [ 3:0] mem_wstrb,
    input  logic [31:0] mem_rdata
);
  import "DPI-C" function int count(input bit restart);
  import "DPI-C" function void misbehave(input int how);

  logic valid, open_q, never;
  logic [1:0] unreset_q, waited_q;
  logic [7:0] results_q[2];
  wire starts = u_cpu.launch_next_insn && resetn;

  picorv32 #(.ENABLE_MUL(1), .ENABLE_DIV(1), .BARREL_SHIFTER(1), .PROGADDR_RESET(32'h4000_0000)) u_cpu (
      .mem_valid(valid), .irq('0), .clk, .resetn, .trap, .mem_instr, .mem_ready, .mem_addr,
      .mem_wdata, .mem_wstrb, .mem_rdata
  );

  assign never = $test$plusargs("always");
  assign mem_valid = valid && open_q;

  always_ff @(posedge clk) begin
    unreset_q <= unreset_q;
    results_q <= '{u_cpu.alu_out_q[7:0], u_cpu.alu_out_q[15:8]};
    waited_q <= valid && !mem_ready ? waited_q + 1 : 0;
    open_q <= count(!resetn) % 97 % 3 == 0 && waited_q >= unreset_q || open_q;
    if (!valid || mem_ready) open_q <= 1'b0;
    if (starts && u_cpu.dbg_insn_opcode[25] && u_cpu.dbg_insn_opcode[6:0] == 7'h33) begin
      case (u_cpu.dbg_insn_opcode[14:12])
        2: assert (0) else $fatal(1, "no mulhsu, please");
        3: $finish;
        5, 6, 7: misbehave(u_cpu.dbg_insn_opcode[14:12]);
      endcase
    end
  end
endmodule
