// PicoRV32 with a fixed-latency port for fetch, and either pipelined Wishbone or OBI for data.
module two_buses #(
    parameter int Latency = 0,
    parameter bit UsesObi = 0,
    parameter bit Fidgets = 0
) (
    input  logic        clock, reset,
    output logic        trap,
    output logic        rom_cs_n,
    output logic [29:0] rom_addr,
    input  logic [31:0] rom_rdata,
    output logic        o_wb_cyc, o_wb_stb, o_wb_we, obi_req_o, obi_we_o, obi_rready_o,
    output logic [31:0] o_wb_addr, o_wb_data, obi_addr_o, obi_wdata_o,
    output logic [ 3:0] o_wb_sel, obi_be_o,
    input  logic        i_wb_stall, i_wb_ack, obi_gnt_i, obi_rvalid_i,
    input  logic [31:0] i_wb_data, obi_rdata_i
);
  logic valid, instr, ready, sent_q;
  logic [31:0] addr, wdata;
  logic [3:0] wstrb, waited_q, time_q;

  picorv32 #(.ENABLE_MUL(1), .ENABLE_DIV(1), .PROGADDR_RESET(32'h4000_0000)) u_cpu (
      .clk(clock), .resetn(!reset), .trap, .mem_valid(valid), .mem_instr(instr), .mem_ready(ready),
      .mem_addr(addr), .mem_wdata(wdata), .mem_wstrb(wstrb), .irq('0),
      .mem_rdata(instr ? rom_rdata : UsesObi ? obi_rdata_i : i_wb_data)
  );

  assign {rom_cs_n, rom_addr} = {!(valid && instr && waited_q == 0), addr[31:2]};
  assign o_wb_cyc = valid && !instr;
  assign {o_wb_stb, obi_req_o} = {2{o_wb_cyc && !sent_q && !(Fidgets && time_q[0])}};
  assign {o_wb_addr, o_wb_data, o_wb_sel, o_wb_we} = {addr, wdata, wstrb, |wstrb};
  assign {obi_addr_o, obi_wdata_o, obi_be_o, obi_we_o} = {addr, wdata, wstrb, |wstrb};
  assign obi_rready_o = time_q[1];
  assign ready = valid && (instr ? waited_q == Latency : UsesObi ? obi_rvalid_i && obi_rready_o : i_wb_ack);

  always_ff @(posedge clock) begin
    time_q <= reset ? 0 : time_q + 1;
    waited_q <= valid && !ready ? waited_q + 1 : 0;
    sent_q <= valid && !ready && (sent_q || o_wb_stb && (UsesObi ? obi_gnt_i : !i_wb_stall));
  end
endmodule
