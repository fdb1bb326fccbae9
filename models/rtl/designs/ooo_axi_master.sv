// One of our core's buses as an AXI4 master of 64 bits. A line is a burst, either way.
module ooo_axi_master
  import ooo_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic       valid_i,
    input  bus_req_t   req_i,
    output logic       ready_o,
    output logic       rvalid_o,
    output logic [3:0] rid_o,
    output line_t      rdata_o,

    output logic        arvalid, awvalid, wvalid, wlast, bready,
    input  logic        arready, awready, wready, rvalid, rlast, bvalid,
    output word_t       araddr, awaddr,
    output logic [ 7:0] arlen, awlen, wstrb,
    output logic [ 2:0] arsize, awsize,
    output logic [ 3:0] arid,
    input  logic [ 3:0] rid,
    output logic [63:0] wdata,
    input  logic [63:0] rdata
);

  localparam int unsigned Beats = $bits(line_t) / 64;

  logic is_line, read_ends, gathers, writing_q, upper_word_q;
  logic [7:0] beat_q;
  line_t written_q;

  assign is_line = 32'(req_i.size) == LineShift;
  assign gathers = is_line && req_i.addr[LineShift-1:2] != '1;  // a line's words come one by one
  assign read_ends = rvalid && rlast;

  // AXI does not order a read after a write, so a read waits for the write's response.
  assign arvalid = valid_i && !req_i.write && !writing_q;
  assign {araddr, arid} = {req_i.addr, req_i.id};
  assign {arlen, arsize} = is_line ? {8'(Beats - 1), 3'd3} : {8'd0, req_i.size};
  assign ready_o = !writing_q && (req_i.write ? !read_ends : arready);
  assign wdata = written_q[64*beat_q+:64];
  assign wlast = beat_q == awlen;
  assign bready = !read_ends;

  always_ff @(posedge clk_i) begin
    {rvalid_o, rid_o} <= {bvalid && bready, IdWrite};
    if (bvalid && bready) writing_q <= 1'b0;
    if (awready) awvalid <= 1'b0;
    if (wvalid && wready) {wvalid, beat_q} <= {!wlast, beat_q + 8'd1};
    if (arvalid && arready && !is_line) upper_word_q <= araddr[2];

    if (valid_i && ready_o && req_i.write) begin
      {rvalid_o, awvalid, wvalid, writing_q} <= {gathers, {3{!gathers}}};
      beat_q <= '0;
      if (is_line) begin
        written_q[32*req_i.addr[LineShift-1:2]+:32] <= req_i.wdata;
        {awaddr, awlen, awsize, wstrb} <= {req_i.addr & '1 << LineShift, 8'(Beats - 1), 3'd3, 8'hff};
      end else begin
        written_q[63:0] <= {2{req_i.wdata}};
        {awaddr, awlen, awsize} <= {req_i.addr, 8'd0, req_i.size};
        wstrb <= 8'(byte_lanes(req_i.size[1:0], req_i.addr[1:0])) << 4 * req_i.addr[2];
      end
    end

    if (rvalid) rdata_o <= {rdata, rdata_o[$bits(line_t)-1:64]};
    if (rvalid && rid == IdUncached) rdata_o[31:0] <= rdata[32*upper_word_q+:32];
    if (read_ends) {rvalid_o, rid_o} <= {1'b1, rid};
    if (!rst_ni) {rvalid_o, awvalid, wvalid, writing_q} <= '0;
  end

endmodule
