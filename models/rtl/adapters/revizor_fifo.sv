// A queue of eight, which shows an item in the cycle that it arrives. Its user must not overfill it.
module revizor_fifo #(
    parameter int unsigned Bits = 1
) (
    input  logic            clk_i,
    input  logic            rst_ni,
    input  logic            push_i,
    input  logic [Bits-1:0] data_i,
    input  logic            pop_i,
    output logic            valid_o,
    output logic [Bits-1:0] data_o
);

  logic [Bits-1:0] items_q[8];
  logic [3:0] head_q, tail_q;

  assign valid_o = head_q != tail_q || push_i;
  assign data_o  = head_q != tail_q ? items_q[head_q[2:0]] : data_i;

  always_ff @(posedge clk_i) begin
    if (push_i) items_q[tail_q[2:0]] <= data_i;
    tail_q <= rst_ni ? tail_q + 4'(push_i) : '0;
    head_q <= rst_ni ? head_q + 4'(pop_i && valid_o) : '0;
  end

endmodule
