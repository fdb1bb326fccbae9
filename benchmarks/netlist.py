"""What it costs to decide a program on the netlist, beside its 32 ordinary executions.

Both sides run the same programs, in turn, and pay for generating and linking them.
"""

import argparse
import sys
import time

from revizor_rtl.fuzzer.campaign.plan import Settings
from revizor_rtl.fuzzer.campaign.starting import checked_plan, recipe_of
from revizor_rtl.fuzzer.harness.following import CLEAR, WITNESS
from revizor_rtl.fuzzer.harness.runner import CaseRunner, Task
from revizor_rtl.fuzzer.harness.tally import Tally
from revizor_rtl.support.cache import quiet

PROGRAMS = {"no-spec": 300, "ibex": 300, "cva6": 40}
MOST_COST, MOST_UNDECIDED = 10, 0.05
_WARMING_UP = 2  # programs, in which each side boots and checks its snapshots


def measure(design, programs):
    settings = Settings("ct-seq", design, seed=1, engine="netlist")
    recipe = recipe_of(settings, checked_plan(settings, quiet), quiet)
    if isinstance(recipe.circuit, str):
        sys.exit(f"{design}: {recipe.circuit}")
    runners, seconds, tally = [CaseRunner(recipe) for _ in range(2)], [0.0, 0.0], Tally()
    for number in range(programs + _WARMING_UP):
        for side, task in enumerate((Task(number), Task(number, follows=True, samples=False))):
            start = time.process_time()
            tally.add(runners[side](task).tally)
            seconds[side] += (time.process_time() - start) * (number >= _WARMING_UP)
    followed = tally.followed
    undecided = 1 - (followed[CLEAR] + followed[WITNESS]) / followed.total()
    return *(1000 * one / programs for one in seconds), undecided


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=[*PROGRAMS])
    is_met = True
    for design in parser.parse_args().designs:
        ordinary, netlist, undecided = measure(design, PROGRAMS.get(design, 40))
        cost = netlist / ordinary
        print(
            f"| `{design}` | {ordinary:.0f} ms | {netlist:.0f} ms | {cost:.2f} | {undecided:.1%} |"
        )
        is_met &= cost <= MOST_COST and undecided < MOST_UNDECIDED
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
