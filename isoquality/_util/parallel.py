"""An ordered map in constant memory, on this machine's cores or on a Dask cluster."""

import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain, islice
from typing import Any, Protocol, TypeVar

from isoquality._util.extras import needs_extra
from isoquality._util.parameters import current_flags, named_as_flags
from isoquality.errors import SettingsError, WorkerDiedError

Item = TypeVar("Item")
Result = TypeVar("Result")

_LARGEST_BATCH = 256
_BATCHES_PER_WORKER = 3
_MOST_ON_WINDOWS = 61  # processes; it cannot wait for more
_CONNECT_SECONDS = 10
_WAIT_FOR_WORKER_SECONDS = 60


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_death: Callable[[Item], Result] | None = None,
) -> Generator[Result, None, None]:
    """`map`, in `jobs` processes (None is one per core; 1 is this process) or on a cluster.

    `function` is pickled and sent to each worker once, so it may carry large state.
    An item that kills its worker gives `on_death(item)`, or else `WorkerDiedError`.
    Close the generator to stop early.
    """
    if jobs is not None and jobs < 1:
        raise SettingsError(f"the number of jobs must be at least 1, not {jobs}")
    items = iter(items)
    jobs = jobs or available_cores()
    first = list(islice(items, min(jobs, _MOST_ON_WINDOWS) if sys.platform == "win32" else jobs))
    items = chain(first, items)
    if scheduler is None and len(first) <= 1:
        yield from map(function, items)
        return
    pickled = pickle.dumps(partial(_call_with_flags, function, current_flags()))
    workers = _Cluster(pickled, scheduler) if scheduler else _Processes(pickled, len(first))
    with closing(workers):
        yield from _in_order(workers, items, on_death)


def available_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def use_one_thread() -> None:
    """Keep native libraries from starting a thread per core. Call it before importing numpy."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    if opencv := sys.modules.get("cv2"):
        opencv.setNumThreads(1)


def stop_signals() -> list[signal.Signals]:
    """The signals by which a user or a supervisor stops a command on this system."""
    return [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class _Workers(Protocol):
    death: type[Exception]
    batch_seconds: float

    def count(self) -> int: ...
    def submit(self, batch: list[Any]) -> Any: ...
    def recover(self) -> None: ...
    def close(self) -> None: ...


def _in_order(
    workers: _Workers, items: Iterator[Item], on_death: Callable[[Item], Result] | None
) -> Iterator[Result]:
    waiting: deque[tuple[list[Item], Any]] = deque()
    size = 1
    while True:
        room = _BATCHES_PER_WORKER * workers.count()
        while len(waiting) < room and (batch := list(islice(items, size))):
            waiting.append((batch, workers.submit(batch)))
        if not waiting:
            return
        batch, future = waiting.popleft()
        try:
            results, seconds = future.result()
        except workers.death:
            results = [_alone(workers, item, on_death) for item in batch]
        else:
            fitting = int(workers.batch_seconds * len(batch) / max(seconds, 1e-6))
            size = max(1, min(fitting, 2 * len(batch), _LARGEST_BATCH))
        yield from results


def _alone(workers: _Workers, item: Item, on_death: Callable[[Item], Result] | None) -> Result:
    """Run one item of a lost batch, to tell the item that kills from its neighbours."""
    workers.recover()
    try:
        result: Result = workers.submit([item]).result()[0][0]
    except workers.death:
        workers.recover()
        if on_death is None:
            raise WorkerDiedError(f"a worker process died on {item!s:.200}") from None
        return on_death(item)
    return result


def _call_with_flags(
    function: Callable[[Item], Result], flags: Mapping[str, str] | None, item: Item
) -> Result:
    with named_as_flags(flags):
        return function(item)


def _run(function: Callable[[Item], Result], batch: list[Item]) -> tuple[list[Result], float]:
    start = time.perf_counter()
    return [function(item) for item in batch], time.perf_counter() - start


def _unpickle(pickled: bytes) -> Any:
    use_one_thread()
    return pickle.loads(pickled)


_function: Any = None  # set in a worker process only


def prepare_worker() -> None:
    """Make this process, a worker, live exactly as long as its parent wants it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    if sys.platform == "linux":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, stop_signals())
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _start_worker(pickled: bytes) -> None:
    global _function
    prepare_worker()
    _function = _unpickle(pickled)


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run_in_worker(batch: list[Any]) -> tuple[list[Any], float]:
    return _run(_function, batch)


def _start_method() -> str:
    """Forking saves each worker its imports, but is safe only while there is one thread."""
    alone = sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1  # noqa: PTH208
    return "fork" if alone else "spawn"


class _Processes:
    death: type[Exception] = BrokenExecutor
    batch_seconds = 0.1  # long enough to hide the cost of a message, short enough for Ctrl-C

    def __init__(self, pickled: bytes, jobs: int) -> None:
        self._pickled, self._jobs = pickled, jobs
        self._start()

    def _start(self) -> None:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        method = _start_method()
        context = get_context(method)
        self._pool = ProcessPoolExecutor(self._jobs, context, _start_worker, (self._pickled,))
        if sys.platform == "linux" and method == "fork":
            # Interrupted between two forks, the pool would never tell its first workers to end.
            before = signal.pthread_sigmask(signal.SIG_BLOCK, stop_signals())
            with ExitStack() as on_failure:
                on_failure.callback(self.close)  # a signal that waited is raised on unblocking
                try:
                    self._pool.submit(int)
                finally:
                    signal.pthread_sigmask(signal.SIG_SETMASK, before)
                on_failure.pop_all()

    def count(self) -> int:
        return self._jobs

    def submit(self, batch: list[Any]) -> Any:
        from concurrent.futures import Future

        try:
            return self._pool.submit(_run_in_worker, batch)
        except BrokenExecutor as error:
            lost: Future[Any] = Future()
            lost.set_exception(error)
            return lost

    def recover(self) -> None:
        """One death breaks the whole pool."""
        try:
            self._pool.submit(int).result()
        except BrokenExecutor:
            self.close()
            self._start()
            try:
                self._pool.submit(int).result()
            except BrokenExecutor:
                raise WorkerDiedError(
                    "worker processes cannot start: use one job, or in a script put the call "
                    "under `if __name__ == '__main__':`"
                ) from None

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class _Cluster:
    batch_seconds = 2.0  # a task costs the one scheduler milliseconds, which bounds the cluster

    def __init__(self, pickled: bytes, address: str) -> None:
        with needs_extra("cluster"):
            from distributed import Client, KilledWorker

        self.death = KilledWorker
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SettingsError(f"{address}: cannot reach a Dask scheduler: {error}") from error
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_WORKER_SECONDS)
        except TimeoutError as error:
            self.close()
            raise SettingsError(f"{address}: this scheduler has no workers") from error
        # A task, not scattered data, so that the scheduler can make it again after a death.
        self._pickled = pickled
        self._function = self._client.submit(_unpickle, pickled, pure=False)
        self._threads, self._counted = 1, -float("inf")

    def count(self) -> int:
        if time.monotonic() - self._counted > 1:  # workers come and go
            self._threads = max(1, sum(self._client.nthreads().values()))
            self._counted = time.monotonic()
        return self._threads

    def submit(self, batch: list[Any]) -> Any:
        # Pickled by us, or Dask would read lists, tuples and strings in it as parts of a graph.
        return self._client.submit(_run_pickled, self._function, pickle.dumps(batch), pure=False)

    def recover(self) -> None:
        """The scheduler restarts work by itself, unless it has blamed the function's own task."""
        if self._function.status == "error":
            self._function = self._client.submit(_unpickle, self._pickled, pure=False)

    def close(self) -> None:
        self._client.close()


def _run_pickled(function: Callable[[Any], Any], batch: bytes) -> tuple[list[Any], float]:
    """Only one of a cluster's workers unpickles the function; the others receive it loaded."""
    from threadpoolctl import threadpool_limits

    use_one_thread()
    threadpool_limits(1)  # the worker imported numpy before it had the environment's limits
    return _run(function, pickle.loads(batch))
