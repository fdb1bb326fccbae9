// Wakes instructions through a dependency matrix, and issues the oldest ready one to each port.
module ooo_issue_queue
  import ooo_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic dispatch_i,
    input op_e  op_i,
    input tag_t tag_i,
    input tag_t source1_i,
    input tag_t source2_i,

    input tag_t      head_i,
    input rob_mask_t kill_i,
    input rob_mask_t may_issue_i,
    input logic      divider_free_i,
    input result_t   result_i      [Results],

    output pick_t     issued_o[Ports],
    output rob_mask_t awake_o,
    output rob_mask_t started_o  // has been issued; meaningful for entries in flight
);

  rob_mask_t queued_q[Ports];
  rob_mask_t is_div_q;
  rob_mask_t awake_q;  // a reader issued from now on finds this entry's value
  rob_mask_t blocked1_q, blocked2_q;
  rob_mask_t readers1_q[RobEntries], readers2_q[RobEntries];  // one row for each producer

  pick_t pick[Ports];
  rob_mask_t ready;

  assign awake_o = awake_q;
  assign ready = ~blocked1_q & ~blocked2_q & may_issue_i & ~kill_i &
                 (divider_free_i ? '1 : ~is_div_q);

  for (genvar p = 0; p < Ports; p++) begin : gen_pick
    always_comb begin
      pick[p] = '0;
      if ((queued_q[p] & ready) != '0) pick[p] = oldest(queued_q[p] & ready, head_i);
    end
  end

  function automatic logic uses_port(op_e op, int unsigned port);
    unique case (port)
      PortAlu:    return op inside {OpAlu, OpAluImm, OpAuipc, OpJal};
      PortBranch: return op inside {OpBranch, OpSjmp, OpJalr};
      PortMem:    return op inside {OpLoad, OpStore};
      default:    return op inside {OpMul, OpDiv};
    endcase
  endfunction

  always_ff @(posedge clk_i) begin
    automatic rob_mask_t awake = awake_q, started = started_o;
    automatic rob_mask_t blocked1 = blocked1_q, blocked2 = blocked2_q;
    automatic rob_mask_t entry = dispatch_i ? rob_mask_t'(1) << tag_i : '0;

    // The ALU always takes one cycle, so it wakes its readers at issue and they run back to back.
    for (int unsigned r = 0; r < Results; r++) begin
      automatic pick_t waker = r == PortAlu ? pick[PortAlu] : {result_i[r].valid, result_i[r].tag};
      if (waker.valid) begin
        awake[waker.tag] = 1'b1;
        blocked1 &= ~readers1_q[waker.tag];
        blocked2 &= ~readers2_q[waker.tag];
      end
    end

    for (int unsigned p = 0; p < Ports; p++) begin
      automatic rob_mask_t picked = rob_mask_t'(pick[p].valid) << pick[p].tag;
      started |= picked;
      issued_o[p] <= rst_ni ? pick[p] : '0;
      queued_q[p] <= !rst_ni ? '0 :
          (queued_q[p] & ~picked & ~kill_i) | (uses_port(op_i, p) ? entry : '0);
    end

    if (dispatch_i) begin
      // A store issues for its address alone. Its data is read when it forwards or commits.
      blocked1[tag_i] = source1_i != tag_i && !awake[source1_i];
      blocked2[tag_i] = source2_i != tag_i && !awake[source2_i] && op_i != OpStore;
      awake[tag_i] = 1'b0;
      started[tag_i] = 1'b0;
      is_div_q[tag_i] <= op_i == OpDiv;
      readers1_q[source1_i] <= readers1_q[source1_i] | (blocked1[tag_i] ? entry : '0);
      readers2_q[source2_i] <= readers2_q[source2_i] | (blocked2[tag_i] ? entry : '0);
      readers1_q[tag_i] <= '0;
      readers2_q[tag_i] <= '0;
    end else if (kill_i != '0) begin
      for (int unsigned i = 0; i < RobEntries; i++) begin
        readers1_q[i] <= readers1_q[i] & ~kill_i;
        readers2_q[i] <= readers2_q[i] & ~kill_i;
      end
    end

    awake_q <= awake;
    started_o <= started;
    blocked1_q <= blocked1;
    blocked2_q <= blocked2;
  end

endmodule
