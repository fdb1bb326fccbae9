// The function of lowRISC's prim_onehot_mux, a word at a time. Verilator simulates the original bit
// by bit, which is most of what SecureIbex costs.
module prim_onehot_mux #(
    parameter int Width  = 1,
    parameter int Inputs = 1
) (
    input  logic              clk_i,
    input  logic              rst_ni,
    input  logic [ Width-1:0] in_i  [Inputs],
    input  logic [Inputs-1:0] sel_i,
    output logic [ Width-1:0] out_o
);

  always_comb begin
    out_o = '0;
    for (int n = 0; n < Inputs; n++) if (sel_i[n]) out_o |= in_i[n];
  end

endmodule
