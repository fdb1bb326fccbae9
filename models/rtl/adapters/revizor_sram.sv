// Memory that never stalls. Its data comes a fixed number of cycles after the address.
module revizor_sram #(
    parameter int unsigned Bits = 32
) (
    input logic       clk_i,
    input logic [4:0] latency_i,

    input  logic            enable_i,
    output logic [Bits-1:0] rdata_o,

    output logic            mem_valid_o,
    input  logic [Bits-1:0] mem_rdata_i
);

  logic [Bits-1:0] stages_q[16];

  assign mem_valid_o = enable_i;
  assign rdata_o = latency_i > 1 ? stages_q[4'(latency_i-2)] : mem_rdata_i;

  always_ff @(posedge clk_i) begin
    if (latency_i > 1) begin
      stages_q[0] <= mem_rdata_i;
      for (int unsigned n = 1; n < 16; n++) stages_q[n] <= stages_q[n-1];
    end
  end

endmodule
