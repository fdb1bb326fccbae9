// Fetch: one instruction a cycle from the instruction cache, along the predicted path.
module ooo_frontend
  import ooo_pkg::*;
#(
    parameter word_t ResetVector = '0,
    parameter bit    Libra       = 1'b0,
    parameter bit    Sempe       = 1'b0,
    parameter bit    Cfi         = 1'b0
) (
    input logic clk_i,
    input logic rst_ni,

    input redirect_t redirect_i,
    input training_t training_i,

    input pmp_cfg_t pmp_cfg_i[PmpEntries],
    input word_t    pmp_top_i[PmpEntries],
    input logic     user_i,

    // Cassandra: see ooo_cassandra.
    output word_t   fetch_pc_o,
    input  logic    crypto_i,
    input  logic    blocked_i,
    output logic    read_o,
    output logic    branch_o,
    input  replay_t replay_i,
    output logic    fetched_o,

    input  logic shadow_i,  // something that is fetched may yet trap or be mispredicted
    output logic across_lines_o,

    input  logic invalidate_i,
    output logic idle_o,

    output logic        valid_o,
    output word_t       pc_o,
    output word_t       instr_o,
    output logic        denied_o,
    output prediction_t prediction_o,
    input  logic        ready_i,

    output logic     bus_valid_o,
    output bus_req_t bus_req_o,
    input  logic     bus_ready_i,
    input  logic     bus_rvalid_i,
    input  mshr_t    bus_rid_i,
    input  line_t    bus_rdata_i,

    output cache_view_t     cache_view_o,
    output predictor_view_t predictor_view_o
);

  word_t pc_q;
  fetch_ctx_t ctx_q;
  logic waiting_q;

  logic active, denied, read, line_hit, hit, fetched, held;
  logic [31:2] read_addr;
  word_t line_word, instr;

  // What follows a trap or a wrong guess need not be balanced, so no slice is fetched behind one.
  assign held = blocked_i || (Libra && shadow_i && libra_pkg::is_folded(ctx_q.libra.current));
  assign active = !waiting_q && !held && !redirect_i.valid && (!valid_o || ready_i);
  assign read = active && !denied;
  assign fetched = active && ((hit && !replay_i.hold) || denied);

  assign fetch_pc_o = pc_q;
  assign read_o = read;
  assign branch_o = hit && instr[6:0] inside {OpcodeBranch, OpcodeJalr};
  assign fetched_o = fetched;

  ooo_pmp u_pmp (
      .cfg_i   (pmp_cfg_i),
      .top_i   (pmp_top_i),
      .user_i,
      .valid_i (active),
      .addr_i  (pc_q[31:2]),
      .need_i  (3'b100),
      .denied_o(denied)
  );

  if (Libra) begin : gen_slices
    logic across;
    assign across_lines_o = hit && across;

    ooo_slice_fetch u_slice_fetch (
        .clk_i,
        .rst_ni,
        .pc_i       (pc_q),
        .offset_i   (ctx_q.libra.current.offset),
        .last_i     (ctx_q.libra.current.last),
        .restart_i  (redirect_i.valid),
        .read_addr_o(read_addr),
        .hit_i      (line_hit),
        .rdata_i    (line_word),
        .done_o     (hit),
        .across_o   (across),
        .instr_o    (instr)
    );
  end else begin : gen_words
    assign read_addr = pc_q[31:2];
    assign hit = line_hit;
    assign instr = line_word;
    assign across_lines_o = 1'b0;
  end

  logic prefetch, prefetch_done, refill, bus_free, cache_idle, unused_write_ready, unused_write_kept;
  line_addr_t prefetch_line;
  bus_req_t refill_req;

  ooo_prefetcher u_prefetcher (
      .clk_i,
      .rst_ni,
      .read_i         (read),
      .read_line_i    (read_addr[31:LineShift]),
      .prefetch_o     (prefetch),
      .prefetch_line_o(prefetch_line),
      .prefetch_done_i(prefetch_done)
  );

  ooo_cache u_cache (
      .clk_i,
      .rst_ni,
      .read_i         (read),
      .read_addr_i    (read_addr),
      .hit_o          (line_hit),
      .rdata_o        (line_word),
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
      .invalidate_i,
      .idle_o         (cache_idle),
      .refill_o       (refill),
      .refill_req_o   (refill_req),
      .refill_ready_i (bus_free),
      .fill_i         (bus_rvalid_i),
      .fill_id_i      (bus_rid_i),
      .fill_data_i    (bus_rdata_i),
      .view_o         (cache_view_o)
  );
  assign idle_o = cache_idle && !prefetch;

  ooo_bus_port u_bus_port (
      .clk_i,
      .rst_ni,
      .send_i(refill),
      .req_i (refill_req),
      .free_o(bus_free),
      .bus_valid_o,
      .bus_req_o,
      .bus_ready_i
  );

  logic pht_taken, btb_valid, rsb_valid, push, must_wait;
  word_t btb_target, rsb_target;
  prediction_t prediction;

  ooo_predictor u_predictor (
      .clk_i,
      .rst_ni,
      .pc_i        (pc_q),
      .rsb_i       (ctx_q.rsb),
      .pht_taken_o (pht_taken),
      .btb_valid_o (btb_valid),
      .btb_target_o(btb_target),
      .rsb_valid_o (rsb_valid),
      .rsb_target_o(rsb_target),
      .push_i      (hit && push),
      .training_i,
      .view_o      (predictor_view_o)
  );

  ooo_next_pc #(
      .Libra(Libra),
      .Sempe(Sempe),
      .Cfi  (Cfi)
  ) u_next_pc (
      .pc_i           (pc_q),
      .instr_i        (instr),
      .ctx_i          (ctx_q),
      .pht_taken_i    (pht_taken),
      .btb_valid_i    (btb_valid),
      .btb_target_i   (btb_target),
      .rsb_valid_i    (rsb_valid),
      .rsb_target_i   (rsb_target),
      .crypto_i,
      .replay_valid_i (replay_i.valid),
      .replay_traced_i(replay_i.traced),
      .replay_target_i(replay_i.target),
      .prediction_o   (prediction),
      .push_o         (push),
      .wait_o         (must_wait)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      pc_q <= ResetVector;
      ctx_q <= '0;
      waiting_q <= 1'b0;
      valid_o <= 1'b0;
    end else if (redirect_i.valid) begin
      pc_q <= redirect_i.pc;
      ctx_q <= redirect_i.ctx;
      waiting_q <= 1'b0;
      valid_o <= 1'b0;
    end else if (fetched) begin
      pc_q <= prediction.next_pc;
      ctx_q <= prediction.ctx;
      waiting_q <= must_wait || denied;
      valid_o <= 1'b1;
      pc_o <= pc_q;
      instr_o <= instr;
      denied_o <= denied;
      prediction_o <= prediction;
    end else if (ready_i) begin
      valid_o <= 1'b0;
    end
  end

endmodule
