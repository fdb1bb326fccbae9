// Verilator's runtime is compiled with this in place of printf.
#pragma once

int rvz_print(const char* format, ...) __attribute__((format(printf, 1, 2)));
