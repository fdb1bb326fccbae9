// Our core as a product would ship it: a write-back data cache, two AXI4 masters, and nothing else.
module ooo_axi_top
  import ooo_pkg::*;
#(
    parameter int unsigned Stl = 1, Psf = 0, IssuePolicy = 0,
    parameter word_t ResetVector = 32'h4000_0000, IoBase = 32'hf000_0000
) (
    input  logic        clk_i, rst_ni,
    output logic        imem_arvalid, dmem_arvalid, dmem_awvalid, dmem_wvalid, dmem_wlast, dmem_bready,
    input  logic        imem_arready, dmem_arready, dmem_awready, dmem_wready, dmem_bvalid,
    input  logic        imem_rvalid, dmem_rvalid, imem_rlast, dmem_rlast,
    output word_t       imem_araddr, dmem_araddr, dmem_awaddr,
    output logic [ 7:0] imem_arlen, dmem_arlen, dmem_awlen, dmem_wstrb,
    output logic [ 2:0] imem_arsize, dmem_arsize, dmem_awsize,
    output logic [ 3:0] imem_arid, dmem_arid,
    input  logic [ 3:0] imem_rid, dmem_rid,
    output logic [63:0] dmem_wdata,
    input  logic [63:0] imem_rdata, dmem_rdata
);

  logic ibus_valid_o, ibus_ready_i, ibus_rvalid_i, dbus_valid_o, dbus_ready_i, dbus_rvalid_i;
  logic [3:0] ibus_rid, dbus_rid_i;
  bus_req_t ibus_req_o, dbus_req_o;
  line_t ibus_rdata_i, dbus_rdata_i;

  logic unused_id;
  assign unused_id = ^ibus_rid;

  /* verilator lint_off PINMISSING */
  ooo_core #(
      .Stl(Stl != 0), .Psf(Psf != 0), .IssuePolicy(issue_policy_e'(IssuePolicy)), .WriteBack(1'b1),
      .ResetVector(ResetVector), .IoBase(IoBase)
  ) u_core (
      .clk_i, .rst_ni, .flush_i(1'b0), .switch_i(1'b0), .timer_i(1'b0), .external_i(1'b0),
      .ibus_valid_o, .ibus_req_o, .ibus_ready_i, .ibus_rvalid_i, .ibus_rdata_i,
      .dbus_valid_o, .dbus_req_o, .dbus_ready_i, .dbus_rvalid_i, .dbus_rdata_i,
      .ibus_rid_i(mshr_t'(ibus_rid)), .dbus_rid_i
  );

  ooo_axi_master u_instructions (
      .clk_i, .rst_ni, .valid_i(ibus_valid_o), .req_i(ibus_req_o), .ready_o(ibus_ready_i),
      .rvalid_o(ibus_rvalid_i), .rid_o(ibus_rid), .rdata_o(ibus_rdata_i),
      .arvalid(imem_arvalid), .arready(imem_arready), .araddr(imem_araddr), .arlen(imem_arlen),
      .arsize(imem_arsize), .arid(imem_arid), .rvalid(imem_rvalid), .rlast(imem_rlast),
      .rid(imem_rid), .rdata(imem_rdata), .awready(1'b0), .wready(1'b0), .bvalid(1'b0)
  );
  /* verilator lint_on PINMISSING */

  ooo_axi_master u_data (
      .clk_i, .rst_ni, .valid_i(dbus_valid_o), .req_i(dbus_req_o), .ready_o(dbus_ready_i),
      .rvalid_o(dbus_rvalid_i), .rid_o(dbus_rid_i), .rdata_o(dbus_rdata_i),
      .arvalid(dmem_arvalid), .arready(dmem_arready), .araddr(dmem_araddr), .arlen(dmem_arlen),
      .arsize(dmem_arsize), .arid(dmem_arid), .rvalid(dmem_rvalid), .rlast(dmem_rlast),
      .rid(dmem_rid), .rdata(dmem_rdata), .awvalid(dmem_awvalid), .awready(dmem_awready),
      .awaddr(dmem_awaddr), .awlen(dmem_awlen), .awsize(dmem_awsize), .wvalid(dmem_wvalid),
      .wready(dmem_wready), .wdata(dmem_wdata), .wstrb(dmem_wstrb), .wlast(dmem_wlast),
      .bvalid(dmem_bvalid), .bready(dmem_bready)
  );

endmodule
