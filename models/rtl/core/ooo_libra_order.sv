// Hides which registers a folded region reads and writes.
//
// Two balanced paths differ in their dependencies, and so would issue in different cycles, inside
// the region and after it. Here a folded instruction waits for all that is older, and every
// instruction waits for the folded ones before it. No real dependency is then ever the last.
module ooo_libra_order
  import ooo_pkg::*;
(
    input logic clk_i,

    input logic dispatch_i,
    input logic folded_i,
    input tag_t tag_i,

    input tag_t      head_i,
    input rob_mask_t valid_i,
    input rob_mask_t awake_i,  // a reader issued from now on finds this entry's value

    output rob_mask_t folded_o,
    output rob_mask_t may_issue_o
);

  always_ff @(posedge clk_i) if (dispatch_i) folded_o[tag_i] <= folded_i;

  rob_mask_t pending;
  assign pending = valid_i & ~awake_i;

  always_comb begin
    may_issue_o = '1;
    if ((valid_i & folded_o) != '0) begin
      may_issue_o &= ~(behind_oldest(pending, head_i) & folded_o);
      may_issue_o &= ~behind_oldest(pending & folded_o, head_i);
    end
  end

endmodule
