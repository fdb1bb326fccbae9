// AXI4 and AXI4-Lite. Each channel stalls by itself, and write data may come before its address.
// Reads are answered in order, and so are writes.
module revizor_axi4 #(
    parameter int unsigned Bits    = 32,
    parameter bit          HasLast = 1'b1
) (
    input logic clk_i,
    input logic rst_ni,
    input logic checks_i,

    input  logic              arvalid_i, awvalid_i, wvalid_i, rready_i, bready_i,
    output logic              arready_o, awready_o, wready_o, rvalid_o, bvalid_o,
    input  logic [      31:0] araddr_i, awaddr_i, arid_i, awid_i,
    input  logic [       7:0] arlen_i, awlen_i,
    input  logic [       2:0] arsize_i, awsize_i, arprot_i,
    input  logic [       1:0] arburst_i, awburst_i,
    input  logic [  Bits-1:0] wdata_i,
    input  logic [Bits/8-1:0] wstrb_i,
    input  logic              wlast_i,
    output logic [  Bits-1:0] rdata_o,
    output logic [      31:0] rid_o, bid_o,
    output logic              rlast_o,
    output logic [       1:0] rresp_o, bresp_o,

    output logic              mem_valid_o,
    output logic [      31:0] mem_addr_o,
    output logic [Bits/8-1:0] mem_wstrb_o,
    output logic [  Bits-1:0] mem_wdata_o,
    output logic              mem_fetch_o,
    output logic [      11:0] mem_attributes_o,
    input  logic [       3:0] mem_stalls_i,
    input  logic              mem_ready_i,
    input  logic              mem_rvalid_i,
    input  logic              mem_error_i,
    input  logic [  Bits-1:0] mem_rdata_i
);

  typedef struct packed {
    logic        write, last;
    logic [31:0] id;
  } beat_t;

  beat_t reading, writing, answered;
  logic [31:0] read_addr, write_addr;
  logic [11:0] read_attributes, write_attributes;
  logic read_busy, write_busy, fetch, can_read, can_write, writes, sent;
  logic unused_fetch, unused_known, unused_prot;

  logic has_data_q, data_is_last_q, failed_q;  // some beat of this write has failed
  logic [Bits/8-1:0] strobes_q;
  logic [3:0] reads_q, writes_q;  // the responses that are owed

  assign unused_prot = ^arprot_i[1:0];
  assign {reading.write, writing.write} = 2'b01;
  assign wready_o = !has_data_q && !mem_stalls_i[2];
  assign can_read = read_busy && !reads_q[3];
  assign can_write = write_busy && has_data_q && !writes_q[3];
  assign writes = can_write && !(can_read && mem_stalls_i[3]);
  assign sent = mem_valid_o && mem_ready_i;

  assign mem_valid_o = can_read || can_write;
  assign mem_addr_o = writes ? write_addr : read_addr;
  assign mem_wstrb_o = writes ? strobes_q : '0;
  assign mem_fetch_o = !writes && fetch;
  assign mem_attributes_o = writes ? write_attributes : read_attributes;

  always_ff @(posedge clk_i) begin
    if (wvalid_i && wready_o) begin
      {has_data_q, data_is_last_q, strobes_q, mem_wdata_o} <= {1'b1, wlast_i, wstrb_i, wdata_i};
    end
    if (rst_ni && sent && writes) begin
      has_data_q <= 1'b0;
      if (checks_i && HasLast && data_is_last_q != writing.last) $fatal(1, "wlast disagrees with awlen");
    end
    reads_q  <= reads_q + 4'(sent && !writes) - 4'(rvalid_o && rready_i);
    writes_q <= writes_q + 4'(sent && writes && writing.last) - 4'(bvalid_o && bready_i);
    if (mem_rvalid_i && answered.write) failed_q <= !answered.last && (failed_q || mem_error_i);
    if (!rst_ni) {failed_q, has_data_q, reads_q, writes_q} <= '0;
  end

  revizor_axi4_burst #(Bits) ar (
      .stall_i(mem_stalls_i[0]), .valid_i(arvalid_i), .ready_o(arready_o), .addr_i(araddr_i),
      .len_i(arlen_i), .size_i(arsize_i), .burst_i(arburst_i), .id_i(arid_i), .fetch_i(arprot_i[2]),
      .busy_o(read_busy), .addr_o(read_addr), .id_o(reading.id), .last_o(reading.last),
      .fetch_o(fetch), .attributes_o(read_attributes), .step_i(sent && !writes), .*
  );
  revizor_axi4_burst #(Bits) aw (
      .stall_i(mem_stalls_i[1]), .valid_i(awvalid_i), .ready_o(awready_o), .addr_i(awaddr_i),
      .len_i(awlen_i), .size_i(awsize_i), .burst_i(awburst_i), .id_i(awid_i), .fetch_i(1'b0),
      .busy_o(write_busy), .addr_o(write_addr), .id_o(writing.id), .last_o(writing.last),
      .fetch_o(unused_fetch), .attributes_o(write_attributes), .step_i(sent && writes), .*
  );
  revizor_hold #(Bits + Bits / 8 + 1) w (
      .valid_i(wvalid_i), .ready_i(wready_o), .request_i({wdata_i, wstrb_i, wlast_i}), .*
  );

  revizor_fifo #($bits(beat_t)) u_sent (
      .push_i(sent), .data_i(writes ? writing : reading),
      .pop_i(mem_rvalid_i), .valid_o(unused_known), .data_o(answered), .*
  );
  // An error is SLVERR.
  revizor_fifo #(Bits + 35) u_r (
      .push_i(mem_rvalid_i && !answered.write),
      .data_i({mem_error_i, 1'b0, mem_rdata_i, answered.last, answered.id}),
      .pop_i(rready_i), .valid_o(rvalid_o), .data_o({rresp_o, rdata_o, rlast_o, rid_o}), .*
  );
  revizor_fifo #(34) u_b (
      .push_i(mem_rvalid_i && answered.write && answered.last),
      .data_i({failed_q || mem_error_i, 1'b0, answered.id}),
      .pop_i(bready_i), .valid_o(bvalid_o), .data_o({bresp_o, bid_o}), .*
  );

endmodule
