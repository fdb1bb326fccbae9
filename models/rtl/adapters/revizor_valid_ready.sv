// One handshake: the core holds its request until `ready`, which comes with the data.
module revizor_valid_ready #(
    parameter int unsigned Bits = 32
) (
    input logic clk_i,
    input logic rst_ni,
    input logic checks_i,

    input  logic                    valid_i,
    input  logic [31+Bits+Bits/8:0] request_i,
    output logic                    ready_o,
    output logic [        Bits-1:0] rdata_o,

    output logic            mem_valid_o,
    input  logic            mem_ready_i,
    input  logic            mem_rvalid_i,
    input  logic [Bits-1:0] mem_rdata_i
);

  logic sent_q;

  assign mem_valid_o = valid_i && !sent_q;
  assign ready_o = mem_rvalid_i;
  assign rdata_o = mem_rdata_i;

  always_ff @(posedge clk_i) begin
    sent_q <= rst_ni && !mem_rvalid_i && (sent_q || (mem_valid_o && mem_ready_i));
  end

  revizor_hold #($bits(request_i)) request (.ready_i(ready_o), .*);

endmodule
