"""One worker process for each configuration of the platform."""

import functools
import multiprocessing
import signal

from tests.fuzz import device
from tests.fuzz.device import Verdict
from tests.fuzz.generator import generate
from tests.support import NoDevice
from tests.support.children import TIME_LIMIT

CPU_CONFIGURATIONS = ("width=1", "width=4", "width=8", "width=16", "default", "specialize=always")


def environment_of(configuration):
    """`width=8,cpu=haswell` sets WEFTCL_WIDTH and WEFTCL_CPU. `default` sets nothing."""
    settings = [] if configuration == "default" else configuration.split(",")
    pairs = (setting.split("=") for setting in settings)
    return {f"WEFTCL_{name.upper()}": value for name, value in pairs}


class Worker:
    """Starts at its first job, and again after a crash or a hang."""

    def __init__(self, configuration, time_limit=TIME_LIMIT):
        self._environment = environment_of(configuration) | {"WEFTCL_REMARKS": "1"}
        self._time_limit = time_limit
        self._process = None

    def _start(self):
        context = multiprocessing.get_context("spawn")
        self._link, theirs = context.Pipe()
        with theirs:
            self._process = context.Process(
                target=device.serve, args=(theirs, self._environment), daemon=True
            )
            self._process.start()
        try:
            self._link.recv()
        except EOFError:
            self.close()
            raise NoDevice("the worker could not open the device") from None

    def run(self, job):
        if self._process is None:
            self._start()
        try:
            self._link.send(job)
            if self._link.poll(self._time_limit):
                return self._link.recv()
            verdict = Verdict("hang", f"no answer in {self._time_limit:g} s")
        except (EOFError, ConnectionError):
            self._process.join()
            status = self._process.exitcode
            verdict = Verdict(
                "crash", signal.strsignal(-status) if status < 0 else f"exit {status}"
            )
        self.close()
        return verdict

    def close(self):
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._link.close()
            self._process = None


worker_for = functools.cache(Worker)


def check_seed(seed, configurations, time_limit):
    """Each configuration's verdict on the seed's kernel. The workers stay for the next seed."""
    _, job = generate(seed)
    return {name: worker_for(name, time_limit).run(job) for name in configurations}
