// Wishbone B4, classic or pipelined. A burst is a run of classic cycles. Dropping `cyc` aborts what
// is outstanding, and on a classic bus so does dropping `stb`.
module revizor_wishbone #(
    parameter int unsigned Bits = 32
) (
    input logic clk_i,
    input logic rst_ni,
    input logic checks_i,
    input logic pipelined_i,

    input  logic                    cyc_i,
    input  logic                    stb_i,
    input  logic [31+Bits+Bits/8:0] request_i,
    output logic                    stall_o,
    output logic                    ack_o,
    output logic                    err_o,
    output logic [        Bits-1:0] rdata_o,

    output logic            mem_valid_o,
    input  logic            mem_ready_i,
    input  logic            mem_rvalid_i,
    input  logic            mem_error_i,
    input  logic [Bits-1:0] mem_rdata_i
);

  logic [3:0] outstanding_d, outstanding_q;
  logic aborted_q, blocked, listening, answered;

  assign listening = cyc_i && (pipelined_i || stb_i);
  assign blocked = aborted_q || (!pipelined_i && outstanding_q != '0);
  assign mem_valid_o = cyc_i && stb_i && !blocked;
  assign stall_o = pipelined_i && (blocked || !mem_ready_i);
  assign answered = mem_rvalid_i && listening && !aborted_q;
  assign ack_o = answered && !mem_error_i;
  assign err_o = answered && mem_error_i;
  assign rdata_o = mem_rdata_i;
  assign outstanding_d = outstanding_q + 4'(mem_valid_o && mem_ready_i) - 4'(mem_rvalid_i);

  always_ff @(posedge clk_i) begin
    outstanding_q <= rst_ni ? outstanding_d : '0;
    aborted_q <= rst_ni && outstanding_d != '0 && (aborted_q || !listening);
  end

  revizor_hold #($bits(request_i)) request (
      .rst_ni (rst_ni && cyc_i),
      .valid_i(stb_i),
      .ready_i(pipelined_i ? !stall_o : answered),
      .*
  );

endmodule
