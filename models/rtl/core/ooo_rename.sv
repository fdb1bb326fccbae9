// Renames registers to ROB tags, with a checkpoint of the map for each unresolved branch.
//
// A mapping counts only while its tag is in flight and still writes that register. Retiring and
// flushing therefore need not touch the map or its checkpoints.
module ooo_rename
  import ooo_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input rob_mask_t in_flight_i,
    input rob_mask_t kill_i,

    // A source with no producer in flight gets the instruction's own tag.
    input  uop_t uop_i,
    input  tag_t tag_i,
    output tag_t source1_o,
    output tag_t source2_o,
    output logic ready_o,
    input  logic dispatch_i,

    input pick_t resolved_i,
    input logic  mispredicted_i
);

  typedef tag_t [31:0] map_t;

  map_t map_q, checkpoint_q[Checkpoints];
  reg_t writes_q[RobEntries];
  logic [Checkpoints-1:0] used_q;
  tag_t branch_q[Checkpoints];

  function automatic tag_t producer(reg_t source);
    tag_t tag = map_q[source];
    return source != '0 && in_flight_i[tag] && writes_q[tag] == source ? tag : tag_i;
  endfunction

  logic is_branch;
  assign is_branch = uop_i.op inside {OpBranch, OpJalr};
  assign source1_o = producer(uop_i.rs1);
  assign source2_o = producer(uop_i.rs2);
  assign ready_o   = !is_branch || !(&used_q);

  always_ff @(posedge clk_i) begin
    if (dispatch_i) begin
      map_q[uop_i.rd] <= tag_i;
      writes_q[tag_i] <= uop_i.rd;
      if (is_branch) begin
        automatic logic [$clog2(Checkpoints)-1:0] free = '0;
        automatic map_t map = map_q;
        for (int unsigned c = 0; c < Checkpoints; c++) if (!used_q[c]) free = $bits(free)'(c);
        map[uop_i.rd] = tag_i;
        used_q[free] <= 1'b1;
        branch_q[free] <= tag_i;
        checkpoint_q[free] <= map;
      end
    end

    if (resolved_i.valid || kill_i != '0) begin
      for (int unsigned c = 0; c < Checkpoints; c++) begin
        if (used_q[c] && kill_i[branch_q[c]]) used_q[c] <= 1'b0;
        if (used_q[c] && resolved_i.valid && branch_q[c] == resolved_i.tag) begin
          used_q[c] <= 1'b0;
          if (mispredicted_i) map_q <= checkpoint_q[c];
        end
      end
    end

    if (!rst_ni) begin
      used_q <= '0;
      map_q  <= '0;
    end
  end

  logic unused_uop;
  assign unused_uop = ^{uop_i.funct3, uop_i.alt, uop_i.transfer};

endmodule
