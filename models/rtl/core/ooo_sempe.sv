// Connects SeMPE's jump-back table and register snapshots to the pipeline.
//
// Fetch runs on past an sJMP, down the not-taken path, but nothing there issues until the sJMP has
// committed. Fetch waits at an eosjmp. Those are the two drains, and the registers move during them.
module ooo_sempe
  import ooo_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,
    input logic clear_i,

    input logic dispatch_i,
    input op_e  op_i,
    input tag_t tag_i,

    input  tag_t      head_i,
    input  rob_mask_t valid_i,
    input  rob_mask_t kill_i,
    input  pick_t     branch_i,    // issued
    output rob_mask_t may_issue_o,

    input  op_e     head_op_i,
    input  reg_t    head_rd_i,
    input  word_t   head_value_i,  // an sJMP's is its target, with the outcome in bit 0
    input  logic    step_i,
    input  logic    retire_i,
    input  squash_e squash_i,
    output block_t  block_o,

    input  register_row_t row_i,
    output restore_t      restore_o,

    output sempe_events_t events_o
);

  rob_mask_t secure_q;
  tag_t owner_q;  // of the entry that is not valid yet

  logic begins, ends, push, delete, full, pending, taken, jumped_back;
  logic [$clog2(JbEntries+1)-1:0] depth;

  assign begins = head_op_i == OpSjmp;
  assign ends   = head_op_i == OpEosjmp;
  assign push   = branch_i.valid && secure_q[branch_i.tag] && !kill_i[branch_i.tag];
  assign delete = pending && kill_i[owner_q];

  always_ff @(posedge clk_i) begin
    if (dispatch_i) secure_q[tag_i] <= op_i == OpSjmp;
    if (push) owner_q <= branch_i.tag;
  end

  assign may_issue_o = ~behind_oldest(valid_i & secure_q, head_i) & ~(pending ? secure_q : '0);

  jb_table #(
      .Entries(JbEntries)
  ) u_table (
      .clk_i,
      .rst_ni,
      .clear_i,
      .push_i       (push),
      .full_o       (full),
      .pending_o    (pending),
      .delete_i     (delete),
      .fill_i       (retire_i && begins),
      .target_i     (head_value_i & ~32'd1),
      .taken_i      (head_value_i[0]),
      .depth_o      (depth),
      .target_o     (block_o.target),
      .taken_o      (taken),
      .jumped_back_o(jumped_back),
      .end_i        (retire_i && ends)
  );

  register_snapshots #(
      .Levels(JbEntries),
      .Lanes (SnapshotLanes)
  ) u_snapshots (
      .clk_i,
      .rst_ni,
      .depth_i      (depth),
      .jumped_back_i(jumped_back),
      .taken_i      (taken),
      .retire_i,
      .rd_i         (head_rd_i),
      .begins_i     (begins),
      .step_i,
      .busy_o       (block_o.busy),
      .last_o       (block_o.last),
      .row_o        (restore_o.row),
      .row_i,
      .restore_o    (restore_o.lanes),
      .restored_o   (restore_o.values)
  );

  assign block_o.overflows = begins && full && !pending;
  assign block_o.unmatched = ends && depth == '0;
  assign block_o.jumps_back = ends && !jumped_back;

  assign events_o = '{
          secure_jump: retire_i && begins,
          jump_back: retire_i && block_o.jumps_back,
          entry_squashed: delete,
          overflow: squash_i == SquashException && block_o.overflows,
          misprediction_in_block: depth != '0 && squash_i inside {SquashPht, SquashBtb, SquashRsb},
          flush_in_block: depth != '0 && squash_i == SquashFlush
      };

endmodule
