// Our core as a stranger's would be attached: clock, reset and buses, and nothing from inside it.
module ooo_buses_wrapper
  import ooo_pkg::*;
#(
    parameter int unsigned Stl = 1, Psf = 0, IssuePolicy = 0,
    parameter word_t ResetVector = 32'h4000_0000, IoBase = 32'hf000_0000
) (
    input  logic       clk_i, rst_ni,
    output logic       ibus_valid_o, dbus_valid_o,
    output word_t      ibus_addr_o, dbus_addr_o, dbus_wdata_o,
    output logic [2:0] ibus_size_o, dbus_size_o,
    output logic [3:0] ibus_id_o, dbus_id_o, dbus_wstrb_o,
    input  logic       ibus_ready_i, dbus_ready_i, ibus_rvalid_i, dbus_rvalid_i,
    input  mshr_t      ibus_rid_i,
    input  logic [3:0] dbus_rid_i,
    input  line_t      ibus_rdata_i, dbus_rdata_i
);

  /* verilator lint_off PINCONNECTEMPTY */
  ooo_wrapper #(Stl, Psf, IssuePolicy, ResetVector, IoBase) u_wrapper (
      .flush_i           (1'b0),
      .switch_i          (1'b0),
      .timer_i           (1'b0),
      .external_i        (1'b0),
      .retire_o          (),
      .squash_cause_o    (),
      .squash_transient_o(),
      .cache_o           (),
      .predictor_o       (),
      .ports_o           (),
      .events_o          (),
      .*
  );
  /* verilator lint_on PINCONNECTEMPTY */

endmodule
