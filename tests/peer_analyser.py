"""Runs in revizor-fuzzer's environment. Prints what its analyser finds in two files."""

import json
import sys
from pathlib import Path

import numpy
from rvzr import factory
from rvzr.config import CONF
from rvzr.traces import CTrace, CTraceEntry, HTrace, RawHTraceSample


def measured(trace):
    """A deterministic design gives the same trace in each of the samples that it expects."""
    samples = numpy.zeros(CONF.executor_sample_sizes[0], RawHTraceSample)
    samples["trace"] = trace
    return HTrace(samples)


CONF.set_to_arch_defaults()
contract, hardware = (list(map(int, Path(name).read_text().split())) for name in sys.argv[1:])
ctraces = [CTrace([CTraceEntry("val", trace)]) for trace in contract]
violations = factory.get_analyser().filter_violations(
    ctraces, list(map(measured, hardware)), None, [None] * len(contract)
)
groups = [[[m.input_id for m in group] for group in one.get_hw_classes()] for one in violations]
print(json.dumps(groups))
