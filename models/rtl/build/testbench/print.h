// Verilator's runtime is compiled with this in place of printf, and the design in place of $fopen.
#pragma once

int rvz_print(const char* format, ...) __attribute__((format(printf, 1, 2)));

#ifndef VERILATOR_VERILATED_CPP_
#define VL_FOPEN_NN rvz_open
#define VL_FOPEN_MCD_N rvz_open_channel
#endif
