// Next-line instruction prefetcher. It sees only which line fetch reads, and stays in its page.
module ooo_prefetcher
  import ooo_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic       read_i,
    input line_addr_t read_line_i,

    output logic       prefetch_o,
    output line_addr_t prefetch_line_o,
    input  logic       prefetch_done_i
);

  localparam int unsigned LinesPerPageShift = 12 - LineShift;

  line_addr_t next_line;
  assign next_line = read_line_i + 1'b1;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      prefetch_o <= 1'b0;
      prefetch_line_o <= '0;
    end else if (read_i && next_line != prefetch_line_o) begin
      prefetch_o <= next_line[LinesPerPageShift-1:0] != '0;
      prefetch_line_o <= next_line;
    end else if (prefetch_done_i) begin
      prefetch_o <= 1'b0;
    end
  end

endmodule
