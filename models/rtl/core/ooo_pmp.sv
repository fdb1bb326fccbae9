// Physical memory protection. The first matching entry decides, but for machine mode only if it is
// locked. If none matches, only machine mode may go on.
module ooo_pmp
  import ooo_pkg::*;
(
    input pmp_cfg_t cfg_i[PmpEntries],
    input word_t    top_i[PmpEntries],
    input logic     user_i,

    input  logic        valid_i,
    input  logic [31:2] addr_i,
    input  logic [ 2:0] need_i,   // one of execute, write, read
    output logic        denied_o
);

  logic matched;

  always_comb begin
    matched  = !valid_i;
    denied_o = valid_i && user_i;
    for (int unsigned i = 0; i < PmpEntries; i++) begin
      if (!matched) begin
        if (32'(addr_i) < top_i[i] && cfg_i[i].tor &&
            (i == 0 || 32'(addr_i) >= top_i[(i+PmpEntries-1)%PmpEntries])) begin
          matched  = 1'b1;
          denied_o = (user_i || cfg_i[i].locked) &&
              (need_i & {cfg_i[i].x, cfg_i[i].w, cfg_i[i].r}) == '0;
        end
      end
    end
  end

endmodule
