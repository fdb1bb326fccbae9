// One of AXI4's address channels: takes a burst, and gives the address of each of its beats.
module revizor_axi4_burst #(
    parameter int unsigned Bits = 32
) (
    input logic clk_i,
    input logic rst_ni,
    input logic checks_i,
    input logic stall_i,

    input  logic        valid_i,
    output logic        ready_o,
    input  logic [31:0] addr_i,
    input  logic [ 7:0] len_i,
    input  logic [ 2:0] size_i,
    input  logic [ 1:0] burst_i,
    input  logic [31:0] id_i,
    input  logic        fetch_i,

    output logic        busy_o,
    output logic [31:0] addr_o,
    output logic [31:0] id_o,
    output logic        last_o,
    output logic        fetch_o,
    output logic [11:0] attributes_o,
    input  logic        step_i
);

  localparam logic [1:0] Fixed = 2'd0, Incr = 2'd1, Wrap = 2'd2;

  logic [7:0] len_q, beat_q;
  logic [2:0] size_q;
  logic [1:0] burst_q;
  logic [31:0] next, moving;

  assign ready_o = !busy_o && !stall_i;
  assign last_o = beat_q == len_q;
  assign attributes_o = {burst_q == Wrap, len_q, size_q};
  assign next = (addr_o >> size_q) + 1 << size_q;
  assign moving = burst_q == Fixed ? '0 : burst_q == Wrap ? (32'(len_q) + 1 << size_q) - 1 : '1;

  always_ff @(posedge clk_i) begin
    if (rst_ni && valid_i && ready_o) begin
      {busy_o, beat_q, addr_o, id_o, fetch_o} <= {1'b1, 8'b0, addr_i, id_i, fetch_i};
      {len_q, size_q, burst_q} <= {len_i, size_i, burst_i};
      if (checks_i && 8 << size_i > Bits) $fatal(1, "a transfer is wider than the bus");
      if (checks_i && burst_i > Wrap) $fatal(1, "a burst has the reserved type");
      if (checks_i && burst_i == Fixed && len_i > 15) $fatal(1, "a fixed burst has over 16 beats");
      if (checks_i && burst_i == Wrap && !(len_i inside {1, 3, 7, 15})) begin
        $fatal(1, "a wrapping burst must have 2, 4, 8 or 16 beats");
      end
      if (checks_i && burst_i == Wrap && addr_i >> size_i << size_i != addr_i) begin
        $fatal(1, "a wrapping burst is not aligned to its size");
      end
      if (checks_i && burst_i == Incr && (32'(addr_i[11:0]) >> size_i) + 32'(len_i) << size_i >= 4096) begin
        $fatal(1, "a burst crosses a 4 KiB boundary");
      end
    end else if (step_i) begin
      {busy_o, beat_q} <= {!last_o, beat_q + 8'd1};
      addr_o <= addr_o & ~moving | next & moving;
    end
    if (!rst_ni) busy_o <= 1'b0;
  end

  revizor_hold #(77) request (
      .ready_i  (ready_o),
      .request_i({addr_i, len_i, size_i, burst_i, id_i}),
      .*
  );

endmodule
