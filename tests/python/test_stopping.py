"""Ctrl-C during calls, and during waits for a guard."""

import contextlib
import os
import signal
import socket
import sys
import threading

import pytest


def test_stopped_call(fx, interrupt):
    for call in (fx.spin, fx.spin_on_thread):
        gate = fx.Gate()
        with pytest.raises(KeyboardInterrupt), interrupt(lambda: gate.wait_for(1)):  # noqa: B023
            call(gate)
        assert fx.sum_to(4, start=1) == 7
    with pytest.raises(ValueError, match="negative"):
        fx.sum_to(-1)


def test_stop_listener(fx, interrupt):
    gate = fx.Gate()
    with pytest.raises(KeyboardInterrupt), interrupt(lambda: gate.wait_for(1)):
        fx.wait_for_stop(gate=gate)


@contextlib.contextmanager
def held(fx):
    """A worker whose guard another thread has."""
    worker, gate = fx.Worker(), fx.Gate()
    holder = threading.Thread(target=worker.hold, args=(gate,))
    holder.start()
    gate.wait_for(1)
    try:
        yield worker, gate
    finally:
        gate.open()
        holder.join()


@contextlib.contextmanager
def handling(number, handler):
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


def once_inside_native_code():
    """Returns when the main thread has stayed on one instruction while this one ran for a while."""

    def place():
        frame = sys._current_frames()[threading.main_thread().ident]
        return frame.f_code.co_name, frame.f_lasti

    while True:
        first = place()
        threading.Event().wait(0.02)
        if place() == first and first[0].startswith(("test_", "<lambda>")):
            return


def test_stopped_wait(fx, interrupt):
    with held(fx) as (worker, _):
        for call in (lambda: worker.add(1), lambda: worker.work(fx.Gate())):
            with pytest.raises(KeyboardInterrupt), interrupt(once_inside_native_code):
                call()
    assert worker.count() == 0


def test_a_wait_outlasts_a_handler_that_returns(fx, interrupt):
    with held(fx) as (worker, gate):

        def handler(*_):
            gate.open()
            worker.add(1)

        with handling(signal.SIGINT, handler), interrupt(once_inside_native_code):
            worker.add(2)
    assert list(worker.entries()) == [1, 2]


def test_the_programs_handler_runs_once(fx, interrupt):
    heard = []

    def leave(number, _):
        raise SystemExit(number)

    gate = fx.Gate()
    with handling(signal.SIGINT, leave), pytest.raises(SystemExit):  # noqa: SIM117
        with interrupt(lambda: gate.wait_for(1)):
            fx.spin(gate)
    with handling(signal.SIGINT, lambda number, _: heard.append(number)):  # noqa: SIM117
        with pytest.raises(RuntimeError) as caught, interrupt(lambda: gate.wait_for(2)):
            fx.spin(gate)
    assert (caught.value.kind, heard) == ("cancelled", [signal.SIGINT])


def test_the_programs_wakeup_descriptor_hears_every_signal(fx, interrupt):
    gate, (reader, writer) = fx.Gate(), socket.socketpair()

    def other_signal_first():
        gate.wait_for(1)
        os.kill(os.getpid(), signal.SIGUSR1)
        heard.append(reader.recv(1))

    heard = []
    with reader, writer, handling(signal.SIGUSR1, lambda *_: None):
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        try:
            with pytest.raises(KeyboardInterrupt), interrupt(other_signal_first):
                fx.spin(gate)
        finally:
            assert signal.set_wakeup_fd(-1) == writer.fileno()
        assert b"".join(heard) + reader.recv(9) == bytes([signal.SIGUSR1, signal.SIGINT])


def test_ctrl_c_leaves_other_threads_alone(fx, interrupt):
    gate, results = fx.Gate(), []
    other = threading.Thread(target=lambda: results.append(fx.sum_to(10**7)))
    other.start()
    with pytest.raises(KeyboardInterrupt), interrupt(lambda: gate.wait_for(1)):
        fx.spin(gate)
    other.join()
    assert results == [10**7 * (10**7 - 1) // 2]


def test_no_handler_is_installed(run_program):
    run_program(
        """
        import re
        def caught():
            with open("/proc/self/status") as status:
                return int(re.search(r"SigCgt:\\s*(\\w+)", status.read())[1], 16) & (2**31 - 1)
        import signal
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        before = caught()
        assert fx.sum_to(3) == 3
        assert caught() == before and signal.set_wakeup_fd(-1) == -1
        """
    )


def test_ctrl_c_under_asyncio(run_program):
    run_program(
        """
        import asyncio, signal, threading
        async def main():
            gate, heard = fx.Gate(), asyncio.Event()
            asyncio.get_running_loop().add_signal_handler(signal.SIGINT, heard.set)
            threading.Thread(target=lambda: (gate.wait_for(1), os.kill(os.getpid(), 2))).start()
            try:
                fx.spin(gate)
            except ferrule.Error as error:
                assert error.kind == "cancelled"
            await heard.wait()
        asyncio.run(main())
        """
    )


def test_ctrl_c_in_a_forked_child(run_program):
    run_program(
        """
        import signal, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)

        def is_stopped(first=lambda: None):
            gate = fx.Gate()
            def interrupt():
                gate.wait_for(1)
                first()
                os.kill(os.getpid(), signal.SIGINT)
            threading.Thread(target=interrupt).start()
            try:
                fx.spin(gate)
            except KeyboardInterrupt:
                return True

        def fork():
            if (child := os.fork()) == 0:
                os._exit(0 if signal.set_wakeup_fd(-1) == -1 and is_stopped() else 1)
            statuses.append(os.waitpid(child, 0)[1])

        statuses = []
        assert is_stopped(fork)  # From another thread, during a call.
        fork()
        assert statuses == [0, 0] and is_stopped()
        """
    )


def test_ctrl_c_when_another_thread_imported_it(run_program):
    program = """
        import os, threading
        importer = threading.Thread(target=__import__, args=("ferrule",))
        importer.start()
        importer.join()
        import ferrule
        fx = ferrule.load(os.path.join(os.environ["FERRULE_FIXTURES"], "libfixture.so"))
        gate = fx.Gate()
        threading.Thread(target=lambda: (gate.wait_for(1), os.kill(os.getpid(), 2))).start()
        try:
            fx.spin(gate)
        except KeyboardInterrupt:
            print("stopped")
        """
    assert run_program(program, prelude="") == "stopped\n"
