// Holds one bus request steady until memory accepts it.
module ooo_bus_port
  import ooo_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic     send_i,
    input  bus_req_t req_i,
    output logic     free_o,

    output logic     bus_valid_o,
    output bus_req_t bus_req_o,
    input  logic     bus_ready_i
);

  assign free_o = !bus_valid_o;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      bus_valid_o <= 1'b0;
    end else if (bus_valid_o) begin
      bus_valid_o <= !bus_ready_i;
    end else if (send_i) begin
      bus_valid_o <= 1'b1;
      bus_req_o   <= req_i;
    end
  end

endmodule
