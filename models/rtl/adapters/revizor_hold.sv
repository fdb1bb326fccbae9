// Stops the simulation if a request is withdrawn or changed before it is accepted.
module revizor_hold #(
    parameter int unsigned Bits = 1
) (
    input logic            clk_i,
    input logic            rst_ni,
    input logic            checks_i,
    input logic            valid_i,
    input logic            ready_i,
    input logic [Bits-1:0] request_i
);

  logic waiting_q;
  logic [Bits-1:0] request_q;

  always_ff @(posedge clk_i) begin
    waiting_q <= rst_ni && valid_i && !ready_i;
    if (valid_i) request_q <= request_i;
    if (checks_i && rst_ni && waiting_q) begin
      if (!valid_i) $fatal(1, "the core withdrew a request before it was accepted");
      else if (request_i != request_q) $fatal(1, "the core changed a request that was waiting");
    end
  end

endmodule
