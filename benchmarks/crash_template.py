"""Imported by the process that the crash harness forks its servers from.

Loading the libraries and kernels is most of a start, and no part of what a crash puts at risk.
"""

import tests.servers  # noqa: F401
import texsim_cli.commands.serve  # noqa: F401
from texsim_features import Feature
from texsim_server.extraction.executors import use_one_thread_a_task
from texsim_server.extraction.warming import compile_kernels

use_one_thread_a_task()
for spec in ("lbp-basic", "sdot:level=0", "mrsar:level=0"):
    compile_kernels(Feature.parse(spec))
