// Joins Cassandra to the core: the crypto PC ranges, the integrity check, the hints and the BTU.
//
// The tables' first line holds the ranges. Hints have a side table, a halfword for each
// instruction, and a cache that follows fetch as the instruction cache does.
module ooo_cassandra
  import ooo_pkg::*;
  import btu_pkg::*;
#(
    parameter bit          HasBtu    = 1'b1,  // without one, only single-target hints are followed
    parameter int unsigned Entries   = 16,
    parameter int unsigned Ways      = 4,
    parameter int unsigned Elements  = 16,
    parameter word_t       TableBase = '0
) (
    input logic clk_i,
    input logic rst_ni,

    // A context switch empties everything here, and reads the ranges anew if `enabled_i`.
    input logic switch_i,
    input logic enabled_i,

    input  word_t   pc_i,
    output logic    crypto_o,
    output logic    blocked_o,  // fetch must not even read at this address
    input  logic    read_i,
    input  logic    branch_i,   // what it has read is a branch or an indirect jump
    output replay_t replay_o,
    input  logic    fetched_i,

    // The instruction between fetch and dispatch, and the reorder buffer.
    input logic        queued_i,
    input prediction_t queued_prediction_i,
    input logic        dispatch_i,
    input tag_t        tail_i,
    input rob_mask_t   in_flight_i,
    input rob_mask_t   done_i,
    input logic        retire_i,
    input tag_t        head_i,
    input word_t       head_pc_i,
    input logic        squash_i,

    output logic       req_valid_o,
    output bus_req_t   req_o,
    input  logic       req_ready_i,
    input  logic       rsp_valid_i,
    input  logic [3:0] rsp_id_i,
    input  line_t      rsp_data_i,

    output cassandra_events_t events_o,
    output cassandra_view_t   view_o
);

  localparam int unsigned Ranges = LineBytes / 8;
  localparam word_t HintsAt = 32'h8_0000;  // for a window of 1 MiB of code

  typedef struct packed {
    word_t limit;  // exclusive
    word_t base;
  } range_t;

  typedef enum logic [1:0] {
    Running,
    Emptying,
    AskingRanges,
    AwaitingRanges
  } state_e;

  state_e state_q;
  logic switch_q;
  range_t [Ranges-1:0] ranges_q;

  always_comb begin
    crypto_o = 1'b0;
    for (int unsigned r = 0; r < Ranges; r++) begin
      crypto_o |= pc_i >= ranges_q[r].base && pc_i < ranges_q[r].limit;
    end
  end

  // The integrity check. It is made where fetch enters crypto code, and not on a predicted target,
  // since a wrong path can also get there by a direct jump or by falling through.
  rob_mask_t guessed_q, traced_q;
  logic queued_guess, guessing;

  assign queued_guess = !(queued_prediction_i.guess inside {SquashNone, SquashBtu});
  assign guessing = (queued_i && queued_guess) || (in_flight_i & ~done_i & guessed_q) != '0;
  assign blocked_o = (crypto_o && guessing) || state_q != Running || switch_q;

  // Hints ----------------------------------------------------------------------------------------

  logic hint_read, hint_hit, hints_idle, hint_refill, prefetch, prefetch_done, emptied;
  logic unused_write_ready, unused_write_kept;
  word_t hint_addr, hint_word;
  line_addr_t prefetch_line;
  bus_req_t hint_req;
  hint_t hint;

  assign hint_read = read_i && crypto_o;
  assign hint_addr = TableBase + HintsAt + 32'(pc_i[19:1]);
  assign hint = hint_word[16*hint_addr[1]+:$bits(hint_t)];

  ooo_prefetcher u_prefetcher (
      .clk_i,
      .rst_ni,
      .read_i         (hint_read),
      .read_line_i    (hint_addr[31:LineShift]),
      .prefetch_o     (prefetch),
      .prefetch_line_o(prefetch_line),
      .prefetch_done_i(prefetch_done)
  );

  ooo_cache u_hints (
      .clk_i,
      .rst_ni,
      .read_i         (hint_read),
      .read_addr_i    (hint_addr[31:2]),
      .hit_o          (hint_hit),
      .rdata_o        (hint_word),
      .prefetch_i     (prefetch),
      .prefetch_line_i(prefetch_line),
      .prefetch_done_o(prefetch_done),
      .write_i        (1'b0),
      .write_addr_i   ('0),
      .write_lanes_i  ('0),
      .wdata_i        ('0),
      .write_ready_o  (unused_write_ready),
      .write_kept_o   (unused_write_kept),
      .drain_i        (1'b0),
      .invalidate_i   (emptied),
      .idle_o         (hints_idle),
      .refill_o       (hint_refill),
      .refill_req_o   (hint_req),
      .refill_ready_i (req_ready_i),
      .fill_i         (rsp_valid_i && rsp_id_i >= IdHints && rsp_id_i < IdBtu),
      .fill_id_i      (mshr_t'(rsp_id_i - IdHints)),
      .fill_data_i    (rsp_data_i),
      .view_o         (view_o.hints)
  );

  // Traces ---------------------------------------------------------------------------------------

  logic asking, lookup, btu_ready, btu_known, btu_empty, btu_req_valid;
  offset_t btu_offset, offset;
  table_req_t btu_req;

  assign asking = branch_i && crypto_o;
  assign lookup = HasBtu && asking && hint_hit && !hint.single_target && hint.value != '0;
  assign offset = lookup ? btu_offset : hint.value;
  assign replay_o = '{
          hold: asking && (!hint_hit || (lookup && !btu_ready)),
          valid: lookup ? btu_known : hint.single_target,
          traced: lookup && btu_known,
          target: pc_i + {{18{offset[11]}}, offset, 2'b0}
      };

  if (HasBtu) begin : gen_btu
    logic drained;
    assign drained = !(queued_i && queued_prediction_i.traced) && (in_flight_i & traced_q) == '0;

    btu #(
        .Entries (Entries),
        .Ways    (Ways),
        .Elements(Elements)
    ) u_btu (
        .clk_i,
        .rst_ni,
        .lookup_i     (lookup),
        .lookup_pc_i  (pc_i[31:2]),
        .record_i     (hint.value),
        .short_trace_i(hint.short_trace),
        .ready_o      (btu_ready),
        .known_o      (btu_known),
        .offset_o     (btu_offset),
        .take_i       (fetched_i && replay_o.traced),
        .commit_i     (retire_i && traced_q[head_i]),
        .commit_pc_i  (head_pc_i[31:2]),
        .squash_i,
        .drained_i    (drained),
        .flush_i      (state_q == Emptying),
        .empty_o      (btu_empty),
        .req_valid_o  (btu_req_valid),
        .req_o        (btu_req),
        .req_ready_i  (req_ready_i && !hint_refill),
        .rsp_valid_i  (rsp_valid_i && rsp_id_i == IdBtu),
        .rsp_data_i,
        .events_o     (events_o.btu),
        .view_o       (view_o.btu)
    );
  end else begin : gen_no_btu
    assign {btu_ready, btu_known, btu_offset, btu_req_valid, btu_req} = '0;
    assign {btu_empty, events_o.btu, view_o.btu} = {1'b1, btu_events_t'(0), btu_view_t'(0)};
    logic unused_commit;
    assign unused_commit = ^{retire_i, head_i, head_pc_i, squash_i, traced_q, hint.short_trace};
  end

  // Memory and context switches ------------------------------------------------------------------

  assign req_valid_o = hint_refill || btu_req_valid || state_q == AskingRanges;
  assign emptied = state_q == Emptying && btu_empty && hints_idle && !prefetch;

  always_comb begin
    req_o = '{write: 1'b0, size: 3'(LineShift), id: IdRanges, addr: TableBase, wdata: '0};
    if (hint_refill) begin
      req_o.id   = IdHints + hint_req.id;
      req_o.addr = hint_req.addr;
    end else if (btu_req_valid) begin
      req_o = '{
          write: btu_req.write,
          size: btu_req.write ? 3'd2 : 3'(LineShift),
          id: IdBtu,
          addr: TableBase + btu_req.offset,
          wdata: btu_req.wdata
      };
    end
  end

  logic held_q;
  assign events_o.single_target = fetched_i && asking && hint.single_target;
  assign events_o.stall = fetched_i && asking && !replay_o.valid;
  assign events_o.integrity_wait = crypto_o && guessing && !held_q;
  assign events_o.context_switch = emptied;

  always_ff @(posedge clk_i) begin
    held_q <= crypto_o && guessing;
    if (dispatch_i) begin
      guessed_q[tail_i] <= queued_guess;
      traced_q[tail_i]  <= queued_prediction_i.traced;
    end

    switch_q <= switch_i || (switch_q && state_q != Running);
    unique case (state_q)
      Running: if (switch_q) state_q <= Emptying;
      Emptying:
      if (emptied) begin
        state_q  <= enabled_i ? AskingRanges : Running;
        ranges_q <= '0;
      end
      AskingRanges: if (req_ready_i) state_q <= AwaitingRanges;
      AwaitingRanges:
      if (rsp_valid_i && rsp_id_i == IdRanges) begin
        state_q  <= Running;
        ranges_q <= rsp_data_i;
      end
    endcase

    if (!rst_ni) begin
      state_q  <= Running;
      switch_q <= 1'b0;
      ranges_q <= '0;
    end
  end

  logic unused;
  assign unused = ^{
    hint_addr[0],
    head_pc_i[1:0],
    hint_req.write,
    hint_req.size,
    hint_req.wdata,
    queued_prediction_i.next_pc,
    queued_prediction_i.hidden, queued_prediction_i.secure, queued_prediction_i.unlanded, queued_prediction_i.labelled,
    queued_prediction_i.ctx,
    queued_prediction_i.contexts
  };

endmodule
