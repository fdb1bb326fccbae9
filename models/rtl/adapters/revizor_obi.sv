// OBI: a request and its grant, and later a response, in order. Up to eight may be outstanding.
module revizor_obi #(
    parameter int unsigned Bits = 32
) (
    input logic clk_i,
    input logic rst_ni,
    input logic checks_i,

    input  logic                    req_i,
    input  logic [31+Bits+Bits/8:0] request_i,
    input  logic [            31:0] aid_i,
    output logic                    gnt_o,
    output logic                    rvalid_o,
    input  logic                    rready_i,
    output logic [        Bits-1:0] rdata_o,
    output logic [            31:0] rid_o,
    output logic                    err_o,

    output logic            mem_valid_o,
    input  logic            mem_ready_i,
    input  logic            mem_rvalid_i,
    input  logic            mem_error_i,
    input  logic [Bits-1:0] mem_rdata_i
);

  logic [3:0] outstanding_q;

  assign mem_valid_o = req_i && !outstanding_q[3];
  assign gnt_o = mem_ready_i && !outstanding_q[3];

  always_ff @(posedge clk_i) begin
    outstanding_q <= rst_ni ? outstanding_q + 4'(req_i && gnt_o) - 4'(rvalid_o && rready_i) : '0;
  end

  revizor_fifo #(Bits + 1) u_responses (
      .push_i (mem_rvalid_i),
      .data_i ({mem_error_i, mem_rdata_i}),
      .pop_i  (rready_i),
      .valid_o(rvalid_o),
      .data_o ({err_o, rdata_o}),
      .*
  );

  logic [31:0] ids_q[8];
  logic [2:0] oldest_q;
  assign rid_o = ids_q[oldest_q];

  always_ff @(posedge clk_i) begin
    if (req_i && gnt_o) ids_q[oldest_q+outstanding_q[2:0]] <= aid_i;
    oldest_q <= rst_ni ? oldest_q + 3'(rvalid_o && rready_i) : '0;
  end

  revizor_hold #($bits(request_i)) request (.valid_i(req_i), .ready_i(gnt_o), .*);

endmodule
