// TileLink-UL: a Get or a Put on channel A, and later its answer on D. Up to eight may be
// outstanding. The protocol lets a core withdraw a request, so only its opcode is checked.
module revizor_tilelink_ul #(
    parameter int unsigned Bits = 32
) (
    input logic clk_i,
    input logic rst_ni,
    input logic checks_i,

    input  logic              avalid_i,
    output logic              aready_o,
    input  logic [       2:0] aopcode_i,
    input  logic [       3:0] asize_i,
    input  logic [      15:0] asource_i,
    input  logic [      31:0] address_i,
    input  logic [Bits/8-1:0] amask_i,
    input  logic [  Bits-1:0] wdata_i,
    output logic              dvalid_o,
    input  logic              dready_i,
    output logic [       2:0] dopcode_o,
    output logic [       3:0] dsize_o,
    output logic [      15:0] dsource_o,
    output logic [  Bits-1:0] rdata_o,
    output logic              err_o,

    output logic              mem_valid_o,
    output logic [      31:0] mem_addr_o,
    output logic [       2:0] mem_size_o,
    output logic [      11:0] mem_attributes_o,
    output logic              mem_fetch_o,
    output logic [Bits/8-1:0] mem_wstrb_o,
    output logic [  Bits-1:0] mem_wdata_o,
    input  logic              mem_ready_i,
    input  logic              mem_rvalid_i,
    input  logic              mem_error_i,
    input  logic [  Bits-1:0] mem_rdata_i
);
  localparam logic [2:0] PutPartialData = 3'd1, Get = 3'd4;

  logic [3:0] outstanding_q;
  logic [2:0] oldest_q;
  logic [22:0] answers_q[8];
  logic reads, accepted, answered;

  assign reads = aopcode_i == Get;
  assign accepted = avalid_i && aready_o;
  assign answered = dvalid_o && dready_i;
  assign aready_o = mem_ready_i && !outstanding_q[3];
  assign {dopcode_o, dsize_o, dsource_o} = answers_q[oldest_q];

  assign mem_valid_o = avalid_i && !outstanding_q[3];
  assign mem_addr_o = address_i;
  assign mem_size_o = 3'($clog2(Bits / 8));
  assign mem_attributes_o = 12'(asize_i);
  assign mem_fetch_o = 1'b0;
  assign mem_wstrb_o = reads ? '0 : amask_i;
  assign mem_wdata_o = wdata_i;

  always_ff @(posedge clk_i) begin
    // AccessAckData is 1, and AccessAck 0.
    if (accepted) answers_q[oldest_q+outstanding_q[2:0]] <= {3'(reads), asize_i, asource_i};
    outstanding_q <= rst_ni ? outstanding_q + 4'(accepted) - 4'(answered) : '0;
    oldest_q <= rst_ni ? oldest_q + 3'(answered) : '0;
    if (checks_i && rst_ni && avalid_i && !reads && aopcode_i > PutPartialData)
      $fatal(1, "the core sent a message that TileLink-UL does not have");
  end

  revizor_fifo #(Bits + 1) u_responses (
      .push_i (mem_rvalid_i),
      .data_i ({mem_error_i, mem_rdata_i}),
      .pop_i  (dready_i),
      .valid_o(dvalid_o),
      .data_o ({err_o, rdata_o}),
      .*
  );
endmodule
