"""One worker process for each configuration of the platform."""

import multiprocessing
import signal
from dataclasses import replace

from tests.fuzz import device
from tests.fuzz.device import Verdict, compare_elements
from tests.fuzz.generator import SHAPES
from tests.support.children import TIME_LIMIT
from tests.support.devices import NoDevice, chosen_device_type

SETUPS = (
    ("", "specialize=0"),
    ("width=4", "specialize=1"),
    ("cpu=haswell", "specialize=0"),
    ("", "specialize=1"),
    ("width=16", "specialize=0"),
    ("width=1", "specialize=1"),
    ("", "specialize=1,strict=0"),
    ("width=8", "specialize=0"),
    ("cpu=haswell", "specialize=1"),
    ("width=32", "specialize=0"),
)
"""A machine, and how to get its first code: fully general, or as a program's first launch does.

Only where it is not strict does the compiler give a brief launch its cheapest code.
"""


def setup_for(seed):
    """It changes after each round of shapes, so that a short run needs few workers."""
    return SETUPS[seed // len(SHAPES) % len(SETUPS)]


def configurations_for(setup, job):
    """The general and the specialized variant on WeftCL's CPU."""
    machine, general = setup
    settings = [(machine, general), (machine, "specialize=always")]
    if any(getattr(argument, "is_unspecified", False) for argument in job.arguments):
        settings.append((machine if machine.startswith("cpu") else "", "width=1", "specialize=1"))
    return tuple(dict.fromkeys(",".join(filter(None, each)) for each in settings))


def environment_of(configuration):
    """`width=8,cpu=haswell` sets WEFTCL_WIDTH and WEFTCL_CPU. `default` sets nothing."""
    settings = [] if configuration == "default" else configuration.split(",")
    pairs = (setting.split("=") for setting in settings)
    return {f"WEFTCL_{name.upper()}": value for name, value in pairs}


class Worker:
    """Starts at its first job, and again after a crash or a hang."""

    def __init__(self, configuration, time_limit=TIME_LIMIT):
        self._environment = {"WEFTCL_STRICT": "1"} | environment_of(configuration)
        if "specialize=0" in configuration:  # Others would compile general code just for remarks.
            self._environment["WEFTCL_REMARKS"] = "1"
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


def judge(job, configurations, workers):
    """Each configuration's verdict. `workers` gives the Worker for a configuration."""
    verdicts, models = {}, {}
    for name in configurations:
        verdict, settings = workers(name).run(job), environment_of(name)
        if verdict.kind == "ok":
            # Processors may differ, in their estimates of reciprocals for instance.
            model = models.setdefault(settings.get("WEFTCL_CPU"), name)
            verdict = _beside(verdict, model, verdicts.get(model, verdict))
        if (
            verdict.kind == "ok"
            and settings.get("WEFTCL_WIDTH", "1") != "1"
            and chosen_device_type() == "cpu"
            and verdict.vectorized is False
        ):
            verdict = replace(verdict, kind="fallback", detail="the forced width was not used")
        verdicts[name] = verdict
    return verdicts


def _beside(verdict, model_name, model):
    for (buffer, expected), (_, actual) in zip(model.unspecified, verdict.unspecified, strict=True):
        if difference := compare_elements(buffer, expected, actual):
            return replace(verdict, kind="differs", detail=f"from [{model_name}]: {difference}")
    return verdict
