// Memory that never stalls. Its data comes a fixed number of cycles after the address.
module revizor_sram #(
    parameter int unsigned Bits    = 32,
    parameter int unsigned Latency = 1
) (
    input logic clk_i,

    input  logic            enable_i,
    output logic [Bits-1:0] rdata_o,

    output logic            mem_valid_o,
    input  logic [Bits-1:0] mem_rdata_i
);

  assign mem_valid_o = enable_i;

  if (Latency > 1) begin : gen_delay
    logic [Bits-1:0] stages_q[Latency-1];
    always_ff @(posedge clk_i) begin
      stages_q[0] <= mem_rdata_i;
      for (int unsigned n = 1; n < Latency - 1; n++) stages_q[n] <= stages_q[n-1];
    end
    assign rdata_o = stages_q[Latency-2];
  end else begin : gen_direct
    logic unused_clk;
    assign unused_clk = clk_i;
    assign rdata_o = mem_rdata_i;
  end

endmodule
