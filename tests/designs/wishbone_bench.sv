// A classic master that drops `stb` before its answer, keeps `cyc`, and then asks again.
module wishbone_bench;
  logic clk_i = 0, rst_ni = 0, cyc_i = 1, stb_i = 0, mem_ready_i = 1, mem_rvalid_i = 0;
  logic stall_o, ack_o, mem_valid_o;
  logic [31:0] rdata_o, mem_rdata_i = 0;
  logic [67:0] request_i = 0;

  revizor_wishbone u_adapter (.checks_i(1'b0), .pipelined_i(1'b0), .mem_error_i(1'b0), .err_o(), .*);

  task automatic cycle(logic strobe, logic answer);
    {stb_i, mem_rvalid_i} = {strobe, answer};
    #1 $write("%b", ack_o);
    clk_i = 1;
    #1 clk_i = 0;
    rst_ni = 1;
  endtask

  initial begin
    cycle(0, 0);
    cycle(1, 0); cycle(0, 1);               // the answer comes while `stb` is low
    cycle(1, 0); cycle(0, 0); cycle(1, 1);  // or during the next request
    cycle(1, 0); cycle(1, 1);               // which then gets its own
    $display;
    $finish;
  end
endmodule
