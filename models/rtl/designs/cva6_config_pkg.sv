// CVA6's configuration for the design `cva6-64`. Its own for RV64 all have floating point.
/* verilator lint_off UNUSEDPARAM */
package cva6_config_pkg;
  localparam CVA6ConfigXlen = 64, CVA6ConfigCExtEn = 1, CVA6ConfigAExtEn = 1;
  localparam CVA6ConfigFpuEn = 0, CVA6ConfigF16En = 0, CVA6ConfigF16AltEn = 0;
  localparam CVA6ConfigF8En = 0, CVA6ConfigFVecEn = 0;
  localparam CVA6ConfigCvxifEn = 0, CVA6ConfigRenameEn = 0;
  localparam CVA6ConfigFetchUserEn = 0, CVA6ConfigFetchUserWidth = 64;
  localparam CVA6ConfigDataUserEn = 0, CVA6ConfigDataUserWidth = 64;
endpackage
