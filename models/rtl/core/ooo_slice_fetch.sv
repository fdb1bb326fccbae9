// Reads every line of a slice in address order, so that the instruction cache, its prefetcher and
// the bus never show which member runs (Libra HR2a). Outside a folded region a slice is one word.
module ooo_slice_fetch
  import ooo_pkg::*;
  import libra_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input word_t      pc_i,
    input logic [3:0] offset_i,
    input logic [3:0] last_i,
    input logic       restart_i,

    output logic [31:2] read_addr_o,
    input  logic        hit_i,
    input  word_t       rdata_i,

    output logic  done_o,  // the last line has been read
    output logic  across_o,
    output word_t instr_o
);

  logic [1:0] lines_read_q;
  word_t instr_q;

  word_t first, last;
  line_addr_t line;
  logic is_own_line;

  assign first = slice_of(pc_i, offset_i);
  assign last = first + {26'b0, last_i, 2'b0};
  assign line = first[31:LineShift] + line_addr_t'(lines_read_q);
  assign is_own_line = line == pc_i[31:LineShift];

  assign read_addr_o = {line, pc_i[LineShift-1:2]};
  assign done_o = hit_i && line == last[31:LineShift];
  assign across_o = lines_read_q != '0;
  assign instr_o = is_own_line ? rdata_i : instr_q;

  always_ff @(posedge clk_i) begin
    if (hit_i && is_own_line) instr_q <= rdata_i;
    if (hit_i) lines_read_q <= done_o ? '0 : lines_read_q + 1'b1;
    if (restart_i || !rst_ni) lines_read_q <= '0;
  end

  logic unused;
  assign unused = ^last[LineShift-1:0];

endmodule
