// Each adapter carries one read, or on AXI a write too, to a memory that answers with `fails`.
module errors_bench;
  logic clk_i = 0, rst_ni = 0, checks_i = 0, asks = 0, fails;
  logic [4:0] valid, answers_q = 0, seen = 0;
  logic ahb_ready, ahb_err, ahb_waited_q = 0, obi_valid, obi_err, tl_valid, tl_err, wb_ack, wb_err;
  logic axi_rvalid, axi_bvalid, axi_read_q = 0, axi_write_q = 0;
  logic [1:0] rresp, bresp;

  `define MEMORY(n) .clk_i, .rst_ni, .checks_i, .mem_valid_o(valid[n]), .mem_ready_i(1'b1), \
      .mem_rvalid_i(answers_q[n]), .mem_error_i(answers_q[n] && fails), .mem_rdata_i('0)
  revizor_ahb_lite u_ahb (`MEMORY(0), .htrans_i({asks, 1'b0}), .hready_o(ahb_ready), .err_o(ahb_err));
  revizor_obi u_obi (`MEMORY(1), .req_i(asks), .rready_i(1'b1), .rvalid_o(obi_valid), .err_o(obi_err));
  revizor_tilelink_ul u_tl (`MEMORY(2), .avalid_i(asks), .aopcode_i(3'd4), .dready_i(1'b1), .dvalid_o(tl_valid), .err_o(tl_err));
  revizor_wishbone u_wb (`MEMORY(3), .pipelined_i(1'b1), .cyc_i(1'b1), .stb_i(asks), .ack_o(wb_ack), .err_o(wb_err));
  revizor_axi4 u_axi (
      `MEMORY(4), .mem_stalls_i('0), .arvalid_i(asks), .awvalid_i(asks), .wvalid_i(asks), .wlast_i(1'b1),
      .rready_i(1'b1), .bready_i(1'b1), .rvalid_o(axi_rvalid), .bvalid_o(axi_bvalid), .rresp_o(rresp), .bresp_o(bresp)
  );

  always_ff @(posedge clk_i) begin
    answers_q <= rst_ni ? valid : '0;
    ahb_waited_q <= ahb_err && !ahb_ready;  // the first of the error's two cycles
    if (axi_rvalid) axi_read_q <= rresp == 2'b10;
    if (axi_bvalid) axi_write_q <= bresp == 2'b10;
    seen <= !rst_ni ? '0 : seen | {
      1'b0, wb_err && !wb_ack, tl_valid && tl_err, obi_valid && obi_err, ahb_waited_q && ahb_err && ahb_ready
    };
  end

  initial begin
    for (int round = 0; round < 2; round++) begin
      fails = round == 0;
      for (int cycle = 0; cycle < 16; cycle++) begin
        {rst_ni, asks} = {cycle > 1, cycle == 3};
        #1 clk_i = 1;
        #1 clk_i = 0;
      end
      $display("%b", {axi_write_q, axi_read_q, seen[3:0]});
    end
    $finish;
  end
endmodule
