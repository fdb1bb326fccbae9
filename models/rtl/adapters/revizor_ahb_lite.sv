// AHB-Lite. A transfer goes to memory in its data phase, and a burst is a run of single transfers.
// An error takes two cycles, and after the first the core may withdraw its next transfer.
module revizor_ahb_lite #(
    parameter int unsigned Bits = 32
) (
    input logic clk_i,
    input logic rst_ni,
    input logic checks_i,

    input  logic [     1:0] htrans_i,
    input  logic [    31:0] address_i,
    input  logic            hwrite_i,
    input  logic [     2:0] hsize_i,
    input  logic [     3:0] hprot_i,
    input  logic [Bits-1:0] wdata_i,
    output logic            hready_o,
    output logic            err_o,
    output logic [Bits-1:0] rdata_o,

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
  localparam int unsigned Bytes = Bits / 8;

  logic busy_q, accepted_q, writes_q, failed_q;
  logic [2:0] size_q;
  logic [3:0] prot_q;
  logic [Bytes-1:0] lanes;

  assign lanes = ~({Bytes{1'b1}} << (1 << size_q)) << mem_addr_o % Bytes;
  assign mem_valid_o = busy_q && !accepted_q;
  assign mem_size_o = 3'($clog2(Bytes));
  assign mem_attributes_o = 12'({prot_q, size_q});
  assign mem_fetch_o = !prot_q[0] && !writes_q;
  assign mem_wstrb_o = writes_q ? lanes : '0;
  assign mem_wdata_o = wdata_i;
  assign hready_o = !busy_q || (mem_rvalid_i && !mem_error_i) || failed_q;
  assign err_o = mem_error_i || failed_q;
  assign rdata_o = mem_rdata_i;

  always_ff @(posedge clk_i) begin
    if (hready_o) {mem_addr_o, writes_q, size_q, prot_q} <= {address_i, hwrite_i, hsize_i, hprot_i};
    busy_q <= rst_ni && (hready_o ? htrans_i[1] : 1'b1);
    failed_q <= mem_error_i;
    accepted_q <= !hready_o && (accepted_q || mem_ready_i);
  end

  revizor_hold #(38) request (
      .valid_i  (htrans_i[1]),
      .ready_i  (hready_o || err_o),
      .request_i({htrans_i, address_i, hwrite_i, hsize_i}),
      .*
  );
endmodule
