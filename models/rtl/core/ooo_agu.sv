// Computes the address of a load or store and checks its alignment and permission.
module ooo_agu
  import ooo_pkg::*;
(
    input exec_t    exec_i,
    input pmp_cfg_t pmp_cfg_i[PmpEntries],
    input word_t    pmp_top_i[PmpEntries],
    input logic     user_i,

    output word_t   addr_o,
    // A store is done here, and so is a load that faults, which gives its readers zero.
    output result_t result_o
);

  logic store, misaligned, denied;

  assign addr_o = exec_i.a + exec_i.imm;
  assign store = exec_i.op == OpStore;
  assign misaligned = exec_i.funct3[1] ? addr_o[1:0] != '0 : exec_i.funct3[0] && addr_o[0];

  ooo_pmp u_pmp (
      .cfg_i   (pmp_cfg_i),
      .top_i   (pmp_top_i),
      .user_i,
      .valid_i (exec_i.valid),
      .addr_i  (addr_o[31:2]),
      .need_i  ({1'b0, store, !store}),
      .denied_o(denied)
  );

  assign result_o = '{
          valid: exec_i.valid && (store || misaligned || denied),
          tag: exec_i.tag,
          fault: misaligned || denied,
          cause: store ? (misaligned ? ExcStoreMisaligned : ExcStoreAccess)
                       : (misaligned ? ExcLoadMisaligned : ExcLoadAccess),
          value: '0
      };

  logic unused_exec;
  assign unused_exec =
      ^{exec_i.funct3[2], exec_i.alt, exec_i.transfer, exec_i.pc, exec_i.link, exec_i.b};

endmodule
