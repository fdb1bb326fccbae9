"""How much of a campaign's simulation on the large cores is the program, and how fast it goes.

Exits with 1 if less than half of the cycles lie between the markers. Training runs count as cycles
outside them. The designs need `revizor setup --design`.
"""

import argparse
import sys
import time

from revizor_rtl.contracts.loader import load_contract
from revizor_rtl.fuzzer.generator.features import Features
from revizor_rtl.fuzzer.harness.runner import CaseRunner, Recipe, Task
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.fuzzer.harness.target import Target
from revizor_rtl.models.rtl.manifest.design import load_design
from revizor_rtl.models.rtl.sim.simulator import Simulator


class Meter:
    """Wraps `Simulator.run`, and adds up its time and the cycles between the markers."""

    def __init__(self):
        self.cycles = self.seconds = 0
        run = Simulator.run

        def metered(simulator, *arguments):
            start = time.process_time()
            results = run(simulator, *arguments)
            self.seconds += time.process_time() - start
            self.cycles += sum(one.cycles for one in results) * simulator.snapshots
            return results

        Simulator.run = metered


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=["cva6", "rocket"])
    parser.add_argument("--programs", type=int, default=40)
    options, meter, missed = parser.parse_args(), Meter(), False
    for name in options.designs:
        design, tally = load_design(name), Tally()
        runner = CaseRunner(
            Recipe(Target.of(design), load_contract("ct-seq"), Features.of(design), 1)
        )
        meter.cycles = meter.seconds = 0
        start = time.process_time()
        for case in range(options.programs):
            tally.add(runner(Task(case)).tally)
        seconds, share = time.process_time() - start, meter.cycles / tally.cycles
        print(
            f"{name}: {tally.executions / seconds:.0f} executions/s, "
            f"{tally.cycles / tally.executions:,.0f} cycles each, {share:.0%} between the markers, "
            f"{meter.seconds / seconds:.0%} of the time in the simulator"
        )
        missed |= share < 0.5
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
