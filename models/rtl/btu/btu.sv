// Cassandra's Branch Trace Unit: replays each branch's recorded targets, in order.
//
// An entry has one branch's pattern set (the pattern table), a window of its trace (the trace
// cache) and its committed position (the checkpoint table). Fetch runs ahead on a second position.
// Elements are never counted down in place, so a squash is undone by copying one position to the
// other. Whatever memory holds, every lookup is answered in the end.
module btu
  import btu_pkg::*;
#(
    parameter int unsigned Entries  = 16,
    parameter int unsigned Ways     = 4,   // 1 is direct-mapped; within a set, LRU
    parameter int unsigned Elements = 16
) (
    input logic clk_i,
    input logic rst_ni,

    // Fetch holds a lookup until it is ready, and then takes it or not.
    input  logic        lookup_i,
    input  logic [31:2] lookup_pc_i,
    input  logic [11:0] record_i,
    input  logic        short_trace_i,
    output logic        ready_o,
    output logic        known_o,        // the trace is not empty
    output offset_t     offset_o,
    input  logic        take_i,

    // Each lookup that was taken either commits, in order, or is squashed.
    input logic        commit_i,
    input logic [31:2] commit_pc_i,
    input logic        squash_i,
    input logic        drained_i,    // none is in flight

    // While this is high, entries are saved and dropped. Fetch must look up nothing.
    input  logic flush_i,
    output logic empty_o,

    // One request at a time. Writes are answered too.
    output logic         req_valid_o,
    output table_req_t   req_o,
    input  logic         req_ready_i,
    input  logic         rsp_valid_i,
    input  record_line_t rsp_data_i,

    output btu_events_t events_o,
    output btu_view_t   view_o
);

  localparam int unsigned Sets = Entries / Ways;
  localparam int unsigned SlotBits = $clog2(Elements);

  typedef logic [$clog2(Entries)-1:0] entry_t;
  typedef logic [Entries-1:0] entry_mask_t;
  typedef logic [SlotBits-1:0] element_t;
  typedef logic [SlotBits:0] slot_t;  // with a bit that tells a full window from an empty one

  typedef struct packed {
    slot_t     slot;
    progress_t progress;
  } position_t;

  typedef struct packed {
    logic   found;
    entry_t entry;
  } match_t;

  entry_mask_t valid_q, short_q;
  logic [31:2] pc_q[Entries];
  logic [11:0] record_q[Entries];
  entry_t age_q[Entries];  // within its set

  // Pattern table.
  logic [Elements-1:0][15:0] offsets_q[Entries];
  logic [Elements-1:0][7:0] repetitions_q[Entries];

  // Trace cache. A short trace lies whole from slot 0; a long one slides through as a ring.
  trace_element_t trace_q[Entries*Elements];
  slot_t tail_q[Entries];
  count_t next_index_q[Entries];  // of the element to load next
  count_t length_q[Entries];  // of the trace, once `measured`
  entry_mask_t measured_q, hungry_q;
  position_t fetched_q[Entries];
  logic [7:0] ahead_q[Entries];  // lookups in flight

  // Checkpoint table.
  position_t committed_q[Entries];
  count_t index_q[Entries];  // may be one lap ahead: see trace_index
  entry_mask_t dirty_q;

  logic undoing_q;

  function automatic entry_t way_of(logic [31:2] pc, int unsigned way);
    return entry_t'(32'(pc) % Sets * Ways + way);
  endfunction

  function automatic match_t find(logic [31:2] pc);
    match_t match = '0;
    for (int unsigned w = 0; w < Ways; w++) begin
      if (valid_q[way_of(pc, w)] && pc_q[way_of(pc, w)] == pc) match = {1'b1, way_of(pc, w)};
    end
    return match;
  endfunction

  function automatic entry_t victim(logic [31:2] pc);
    entry_t entry = way_of(pc, 0);
    for (int unsigned w = 0; w < Ways; w++) begin
      if (age_q[way_of(pc, w)] == entry_t'(Ways - 1)) entry = way_of(pc, w);
    end
    for (int unsigned w = 0; w < Ways; w++) if (!valid_q[way_of(pc, w)]) entry = way_of(pc, w);
    return entry;
  endfunction

  function automatic entry_t first(entry_mask_t mask);
    entry_t entry = '0;
    for (int e = Entries - 1; e >= 0; e--) if (mask[e]) entry = entry_t'(e);
    return entry;
  endfunction

  // A long trace's last element may commit before the marker behind it has been read.
  function automatic count_t trace_index(entry_t e);
    return measured_q[e] && index_q[e] >= length_q[e] ? index_q[e] - length_q[e] : index_q[e];
  endfunction

  function automatic int unsigned row(entry_t e, slot_t slot);
    return 32'(e) * Elements + 32'(slot) % Elements;
  endfunction

  function automatic logic is_last(entry_t e, position_t at);
    return 13'(at.progress.outcomes) + 1'b1 >= 13'(trace_q[row(e, at.slot)].pattern_counter) &&
           13'(at.progress.rounds) + 1'b1 >= 13'(trace_q[row(e, at.slot)].trace_counter);
  endfunction

  function automatic position_t advance(entry_t e, position_t at);
    position_t next = at;
    next.progress.outcomes = at.progress.outcomes + 1'b1;
    if (is_last(e, at)) begin
      next = '{slot: at.slot + 1'b1, progress: '0};
      if (short_q[e] && next.slot >= tail_q[e]) next.slot = '0;
    end else if (next.progress.outcomes >= trace_q[row(e, at.slot)].pattern_counter) begin
      next.progress = '{rounds: at.progress.rounds + 1'b1, outcomes: '0};
    end
    return next;
  endfunction

  function automatic offset_t target(entry_t e, slot_t slot, count_t outcomes);
    element_t index = element_t'(trace_q[row(e, slot)].pattern_index);
    logic [3:0] last = trace_q[row(e, slot)].pattern_last;
    count_t left = outcomes;
    for (int unsigned i = 0; i < Elements - 1; i++) begin
      if (4'(i) < last && left >= 12'(repetitions_q[e][index])) begin
        left -= 12'(repetitions_q[e][index]);
        index += 1'b1;
      end
    end
    return offset_t'(offsets_q[e][index]);
  endfunction

  // Fetch flow ---------------------------------------------------------------------------------

  match_t hit;

  always_comb begin
    {hit, ready_o, known_o, offset_o} = '0;
    if (lookup_i && !undoing_q) begin
      hit = find(lookup_pc_i);
      if (hit.found) begin
        known_o = !measured_q[hit.entry] || length_q[hit.entry] != '0;
        ready_o = short_q[hit.entry] ? measured_q[hit.entry] :
                  !known_o || fetched_q[hit.entry].slot != tail_q[hit.entry];
        if (ready_o) begin
          offset_o =
              target(hit.entry, fetched_q[hit.entry].slot, fetched_q[hit.entry].progress.outcomes);
        end
      end
    end
  end

  // Memory -------------------------------------------------------------------------------------

  typedef enum logic [2:0] {
    Idle,
    SaveIndex,
    SaveProgress,
    LoadOffsets,
    LoadCheckpoint,
    LoadTrace,
    Append
  } state_e;

  state_e state_q;
  entry_t entry_q;  // that the state is about
  logic sent_q;
  record_line_t line_q;

  assign empty_o = valid_q == '0 && state_q == Idle;
  assign req_valid_o = !sent_q && !(state_q inside {Idle, Append});

  always_comb begin
    req_o = '0;
    if (req_valid_o) begin
      req_o.write = state_q inside {SaveIndex, SaveProgress};
      req_o.wdata = state_q == SaveIndex ? 32'(trace_index(entry_q)) :
                                           32'(committed_q[entry_q].progress);
      unique case (state_q)
        SaveIndex:      req_o.offset = CheckpointAt;
        SaveProgress:   req_o.offset = CheckpointAt + 32'd4;
        LoadCheckpoint: req_o.offset = RepetitionsAt;
        LoadTrace:      req_o.offset = TraceAt + 32'(next_index_q[entry_q][11:3]) * RecordLineBytes;
        default:        req_o.offset = '0;
      endcase
      req_o.offset += 32'(record_q[entry_q]) * RecordLineBytes;
    end
  end

  btu_view_t view_q;
  always_comb begin
    view_o = view_q;
    view_o.valid = 64'(valid_q);
  end

  always_ff @(posedge clk_i) begin
    automatic match_t retiring = commit_i ? find(commit_pc_i) : '0;
    automatic logic missing = lookup_i && !undoing_q && !hit.found;
    automatic entry_t e = entry_q;

    events_o <= '0;
    if (req_valid_o && req_ready_i) sent_q <= 1'b1;
    if (rsp_valid_i) sent_q <= 1'b0;

    unique case (state_q)
      Idle: begin
        // An entry stays until its lookups have committed, so its checkpoint is exact.
        automatic logic wanted = missing || (flush_i && valid_q != '0);
        if (wanted) e = missing ? victim(lookup_pc_i) : first(valid_q);
        if (wanted && !valid_q[e]) begin
          state_q <= LoadOffsets;
          pc_q[e] <= lookup_pc_i;
          record_q[e] <= record_i;
          short_q[e] <= short_trace_i;
          events_o.miss <= 1'b1;
        end else if (wanted && ahead_q[e] == '0) begin
          if (dirty_q[e]) state_q <= SaveIndex;
          valid_q[e] <= 1'b0;
          hungry_q[e] <= 1'b0;
          events_o.eviction <= missing;
        end else if (hungry_q != '0) begin
          e = hit.found && hungry_q[hit.entry] ? hit.entry : first(hungry_q);
          state_q <= LoadTrace;
          events_o.refill <= dirty_q[e];
        end
        entry_q <= e;
      end

      SaveIndex:    if (rsp_valid_i) state_q <= SaveProgress;
      SaveProgress: if (rsp_valid_i) state_q <= Idle;

      LoadOffsets:
      if (rsp_valid_i) begin
        state_q <= LoadCheckpoint;
        offsets_q[e] <= rsp_data_i[16*Elements-1:0];
      end

      LoadCheckpoint:
      if (rsp_valid_i) begin
        automatic count_t index = rsp_data_i[8*(CheckpointAt-RepetitionsAt)+:$bits(count_t)];
        automatic position_t resumed = '{
            slot: short_q[e] ? slot_t'(element_t'(index)) : '0,
            progress: rsp_data_i[8*(CheckpointAt-RepetitionsAt+4)+:$bits(progress_t)]
        };
        state_q <= LoadTrace;
        repetitions_q[e] <= rsp_data_i[8*Elements-1:0];
        index_q[e] <= index;
        next_index_q[e] <= short_q[e] ? '0 : index;
        committed_q[e] <= resumed;
        fetched_q[e] <= resumed;
        tail_q[e] <= '0;
        ahead_q[e] <= '0;
        {valid_q[e], hungry_q[e], measured_q[e], dirty_q[e]} <= 4'b1100;
        events_o.restore <= index != '0 || resumed.progress != '0;
      end

      LoadTrace:
      if (rsp_valid_i) begin
        state_q <= Append;
        line_q  <= rsp_data_i;
      end

      default: begin  // Append: one element a cycle, to the end of the line
        automatic trace_element_t element = line_q[32*next_index_q[e][2:0]+:32];
        automatic slot_t held = tail_q[e] - (short_q[e] ? '0 : committed_q[e].slot);
        automatic logic full = held == slot_t'(Elements);
        if (element.trace_counter == '0 || (full && short_q[e])) begin
          state_q <= Idle;
          measured_q[e] <= 1'b1;
          length_q[e] <= next_index_q[e];
          next_index_q[e] <= '0;
          if (short_q[e] || next_index_q[e] == '0) hungry_q[e] <= 1'b0;
        end else if (full) begin
          state_q <= Idle;
          hungry_q[e] <= 1'b0;
        end else begin
          if (&next_index_q[e][2:0]) state_q <= Idle;
          trace_q[row(e, tail_q[e])] <= element;
          tail_q[e] <= tail_q[e] + 1'b1;
          next_index_q[e] <= next_index_q[e] + 1'b1;
        end
      end
    endcase

    if (take_i) begin
      automatic position_t at = fetched_q[hit.entry];
      fetched_q[hit.entry] <= advance(hit.entry, at);
      ahead_q[hit.entry] <= ahead_q[hit.entry] + 1'b1;
      for (int unsigned w = 0; w < Ways; w++) begin
        automatic entry_t other = way_of(lookup_pc_i, w);
        if (age_q[other] < age_q[hit.entry]) age_q[other] <= age_q[other] + 1'b1;
      end
      age_q[hit.entry] <= '0;
      view_q <= '{valid: '0, entry: 6'(hit.entry), slot: 5'(at.slot), progress: at.progress};
      events_o.hit <= 1'b1;
      events_o.look_ahead <= at.slot != committed_q[hit.entry].slot;
    end

    // Commit flow: a used-up element comes round again if the trace is short, and otherwise makes
    // room. The prefetch starts once half of the window is free.
    if (retiring.found) begin
      automatic entry_t r = retiring.entry;
      committed_q[r] <= advance(r, committed_q[r]);
      ahead_q[r] <= ahead_q[r] - 8'(!(take_i && hit.entry == r));
      dirty_q[r] <= 1'b1;
      if (is_last(r, committed_q[r])) begin
        automatic slot_t held = tail_q[r] - committed_q[r].slot - 1'b1;
        index_q[r] <= trace_index(r) + 1'b1;
        if (short_q[r]) events_o.refresh <= 1'b1;
        else if (held <= slot_t'(Elements / 2)) hungry_q[r] <= 1'b1;
      end
    end

    // A squash may leave older lookups in flight. Once they have committed, the checkpoints are
    // where fetch has to resume.
    if (undoing_q && drained_i) begin
      undoing_q <= 1'b0;
      for (int unsigned i = 0; i < Entries; i++) begin
        if (valid_q[i]) fetched_q[i] <= committed_q[i];  // not one that is loaded in this cycle
        ahead_q[i] <= '0;
      end
      events_o.undo <= 1'b1;
    end
    if (squash_i && !drained_i) undoing_q <= 1'b1;

    if (!rst_ni) begin
      state_q <= Idle;
      {valid_q, hungry_q, sent_q, undoing_q, view_q} <= '0;
      for (int unsigned i = 0; i < Entries; i++) age_q[i] <= entry_t'(i % Ways);
    end
  end

`ifndef SYNTHESIS
  TakesOnlyWhatIsReady :
  assert property (@(posedge clk_i) disable iff (!rst_ni) take_i |-> ready_o && known_o);
  match_t committing;
  logic was_taken;
  assign committing = commit_i ? find(commit_pc_i) : '0;
  assign was_taken = committing.found && ahead_q[committing.entry] != '0;
  CommitsWhatWasTaken :
  assert property (@(posedge clk_i) disable iff (!rst_ni) commit_i |-> was_taken);
`endif

endmodule
