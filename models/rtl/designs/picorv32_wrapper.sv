// PicoRV32 behind the wrapper interface. Its one bus is split by mem_instr.
module picorv32_wrapper #(
    parameter int unsigned BARREL_SHIFTER    = 0,
    parameter int unsigned TWO_STAGE_SHIFT   = 1,
    parameter int unsigned TWO_CYCLE_COMPARE = 0,
    parameter int unsigned TWO_CYCLE_ALU     = 0,
    parameter int unsigned ENABLE_FAST_MUL   = 0,
    parameter logic [31:0] PROGADDR_RESET    = 32'h4000_0000
) (
    input logic clk_i,
    input logic rst_ni,

    output logic        ibus_valid_o,
    output logic [31:0] ibus_addr_o,
    input  logic        ibus_ready_i,
    input  logic        ibus_rvalid_i,
    input  logic [31:0] ibus_rdata_i,

    output logic        dbus_valid_o,
    output logic [31:0] dbus_addr_o,
    output logic [ 3:0] dbus_wstrb_o,
    output logic [31:0] dbus_wdata_o,
    input  logic        dbus_ready_i,
    input  logic        dbus_rvalid_i,
    input  logic [31:0] dbus_rdata_i,

    output logic halted_o,
    output logic retire_o
);

  logic mem_valid, mem_instr, mem_ready, accepted_q;

  /* verilator lint_off PINMISSING */
  picorv32 #(
      .ENABLE_COUNTERS  (1'b0),
      .ENABLE_MUL       (1'b1),
      .ENABLE_DIV       (1'b1),
      .BARREL_SHIFTER   (BARREL_SHIFTER != 0),
      .TWO_STAGE_SHIFT  (TWO_STAGE_SHIFT != 0),
      .TWO_CYCLE_COMPARE(TWO_CYCLE_COMPARE != 0),
      .TWO_CYCLE_ALU    (TWO_CYCLE_ALU != 0),
      .ENABLE_FAST_MUL  (ENABLE_FAST_MUL != 0),
      .PROGADDR_RESET   (PROGADDR_RESET)
  ) u_cpu (
      .clk       (clk_i),
      .resetn    (rst_ni),
      .trap      (halted_o),
      .mem_valid,
      .mem_instr,
      .mem_ready,
      .mem_addr  (dbus_addr_o),
      .mem_wdata (dbus_wdata_o),
      .mem_wstrb (dbus_wstrb_o),
      .mem_rdata (mem_instr ? ibus_rdata_i : dbus_rdata_i),
      .pcpi_wr   (1'b0),
      .pcpi_rd   ('0),
      .pcpi_wait (1'b0),
      .pcpi_ready(1'b0),
      .irq       ('0)
  );
  /* verilator lint_on PINMISSING */

  assign ibus_addr_o = dbus_addr_o;
  assign ibus_valid_o = mem_valid && !accepted_q && mem_instr;
  assign dbus_valid_o = mem_valid && !accepted_q && !mem_instr;
  assign mem_ready = ibus_rvalid_i || dbus_rvalid_i;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || mem_ready) accepted_q <= 1'b0;
    else if (mem_valid && (mem_instr ? ibus_ready_i : dbus_ready_i)) accepted_q <= 1'b1;
  end

  // The core starts an instruction in the cycle that it finishes the one before.
  assign retire_o = u_cpu.launch_next_insn;

  // For reports, which read it from the waveform.
  /* verilator lint_off UNUSEDSIGNAL */
  logic [35:0] pipeline_view;
  /* verilator lint_on UNUSEDSIGNAL */
  assign pipeline_view = {retire_o ? 4'd4 : 4'd2, u_cpu.dbg_insn_addr};

endmodule
