// PicoRV32 with only the ports that a bare loop needs, so that Verilator drops the logic of the rest.
module bare_picorv32 (
    input  logic        clk, resetn, mem_ready,
    input  logic [31:0] mem_rdata,
    output logic        trap, mem_valid,
    output logic [31:0] mem_addr, mem_wdata,
    output logic [ 3:0] mem_wstrb
);

  picorv32 #(
      .ENABLE_COUNTERS(0), .ENABLE_MUL(1), .ENABLE_DIV(1), .BARREL_SHIFTER(1),
      .PROGADDR_RESET(32'h4000_0000)
  ) u_cpu (
      .clk, .resetn, .trap, .mem_valid, .mem_ready, .mem_addr, .mem_wdata, .mem_wstrb, .mem_rdata,
      .irq('0), .pcpi_wr('0), .pcpi_rd('0), .pcpi_wait('0), .pcpi_ready('0)
  );

endmodule
