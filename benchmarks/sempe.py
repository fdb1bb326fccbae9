"""Figure 7a of the SeMPE paper: slowdown against nesting width, for three ways to hide a branch."""

import tempfile
from pathlib import Path

import revizor_rtl

MODEXP = Path(__file__).resolve().parent.parent / "corpora" / "branches" / "modexp.c"
WIDTHS = range(1, 11)
DESIGNS = {"sempe": "sempe", "linearize": "baseline", "libra": "libra"}  # by pass
KERNELS = {
    "Fibonacci": "for (int i = 0; i < n; i++) { unsigned c = a + b; a = b; b = c; }",
    "Checksum": "for (int i = 0; i < n; i++) b += a = (a ^ vector[i]) * 33;",
    "Fill": "for (int i = 0; i < n; i++) vector[i] = a += b;",
}


def nest(kernel, width):
    """`width` secret branches, each inside the last, choose one of `width + 1` equal workloads."""
    # The comment in each keeps the compiler from making them one.
    paths = [f'{{ __asm__ volatile("# {n}"); {kernel} b += {n}; }}' for n in range(width + 1)]
    chain = "".join(f"if (bits & {1 << n}) {path} else " for n, path in enumerate(paths[:-1]))
    return f"""
unsigned secret[4] = {{1, 0, 0x10, 0x204}}, vector[128], result;
int length = 128;
void main(void) {{
  unsigned a = 0, b = 1;
  int n = length;
  if (n < 1) return;
#pragma clang loop unroll(disable)
  for (int round = 0; round < 4; round++) {{
    unsigned bits = secret[round];
    {chain}{paths[-1]}
  }}
  result = b;
}}
"""


def cycles(file, design):
    run = revizor_rtl.run(file, design, dump=["result"])
    assert (run["mismatches"], run["trap"]) == ([], None)
    return run["cycles"], run["memory"]


def slowdowns(file, folder):
    plain, expected = cycles(file, "baseline")
    for name, design in DESIGNS.items():
        output = Path(folder, "hardened.s")
        report = revizor_rtl.harden(file, name, output=output, secret=["secret"])
        assert report["verdict"] == "secure", report
        taken, result = cycles(output, design)
        assert result == expected
        yield f"{taken / plain:.1f}"


def main():
    print(f"| Width | {' | '.join(KERNELS)} |")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "nest.c")
        for width in WIDTHS:
            cells = []
            for kernel in KERNELS.values():
                file.write_text(nest(kernel, width))
                cells.append(" / ".join(slowdowns(file, folder)))
            print(f"| {width} | {' | '.join(cells)} |", flush=True)
        print(f"Square and multiply: {' / '.join(slowdowns(MODEXP, folder))}")


if __name__ == "__main__":
    main()
