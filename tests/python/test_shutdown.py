"""Exit, fork, Ctrl-C and the GIL. A fault here kills or hangs, so each case has its own process."""

import pytest


def test_callback_after_shutdown(run_program):
    program = """
        import array
        fx.keep(array.array("f", [1]))
        fx.store(abs)
        fx.call_at_exit(lambda: print("too late"))
    """
    assert run_program(program) == "at exit: error\n"


def test_exit_handlers_can_use_callbacks(run_program):
    program = """
        import atexit, os
        atexit.register(lambda: print(fx.call_on_threads(lambda i: 1, 2, 2)))
        import ferrule
        fx = ferrule.load(os.path.join(os.environ["FERRULE_FIXTURES"], "libfixture.so"))

        class Last:
            def __del__(self, apply=fx.apply, write=os.write, abs=abs):
                write(1, b"%d" % apply(abs, -5))

        last = Last()
    """
    assert sorted(run_program(program, prelude="").replace("\n", "")) == ["4", "5"]


@pytest.mark.parametrize(
    "work",
    [
        "fx.sum([1.0])",
        "fx.sleep_ms(1)",
        "fx.apply(lambda x: time.sleep(0.001) or x, 1)",
        "fx.call_on_threads(lambda x: x, 2, 10)",
        "fx.apply_quick(lambda x: sum(i for i in range(10000)), 1)",
        "fx.Probe(), fx.adopted_ramp(3).copy(), fx.echo_any([range(3), fx.Peak(1, 2.0)])",
    ],
)
def test_exit_while_calling(run_program, work):
    program = f"""
        import threading, time
        fx.Peak

        def work():
            while True:
                {work}

        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)

        # It lets the other threads ask for the GIL while Python finalises.
        import sys
        sys.slow = Slow()
        for _ in range(8):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.05)
        raise SystemExit(3)
    """
    assert run_program(program, status=3) == ""


def test_exit_waits_for_running_calls(run_program, editions):
    program = f"""
        import threading, time
        util = ferrule.load({str(editions[0])!r})

        def work():
            while True:
                util.read_table(200)

        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        while not util.readers():
            time.sleep(0.001)
    """
    assert run_program(program) == ""


def test_exit_while_a_call_never_returns(run_program):
    program = """
        import threading, time
        probe = fx.SharedProbe()
        threading.Thread(target=probe.read, args=[10**9], daemon=True).start()
        while not probe.most_at_once:
            time.sleep(0.001)
    """
    assert run_program(program) == ""


def test_callback_that_runs_at_exit_can_still_call(run_program):
    program = """
        import threading, time
        called = threading.Event()

        def finish(x):
            called.set()
            time.sleep(0.2)
            return os.write(1, b"%d" % fx.apply_quick(abs, int(fx.sum([1.0, 2.0]))))

        threading.Thread(target=fx.apply, args=[finish, 0], daemon=True).start()
        called.wait()
    """
    assert run_program(program) == "3"


def test_calls_go_on_if_python_does_not_exit(run_program):
    program = """
        import atexit, threading
        atexit._run_exitfuncs()
        thread = threading.Thread(target=lambda: print(fx.sum([1.0])))
        thread.start()
        thread.join()
    """
    assert run_program(program) == "1.0\n"


def test_exit_while_native_threads_call_back(run_program):
    program = """
        import threading, time
        called = threading.Event()
        fx.call_forever(called.set)
        ticker = fx.Ticker(lambda: time.sleep(0.01))
        called.wait()
    """
    assert run_program(program) == ""


def test_exit_while_a_callback_never_returns(run_program):
    program = """
        import threading, time
        called = threading.Event()

        def stuck():
            called.set()
            while True:
                time.sleep(0.001)

        fx.call_forever(stuck)
        called.wait()
    """
    assert run_program(program) == ""


@pytest.mark.parametrize("end", ["ticker.close()", "del ticker", "ticker = [ticker][1]"])
def test_destructor_joins_a_thread_that_calls_back(run_program, end):
    program = f"""
        import contextlib
        for _ in range(20):
            ticker = fx.Ticker(lambda: None)
            while not ticker.ticks:
                pass
            with contextlib.suppress(IndexError):
                {end}
        ticker = None
        print(ferrule.live())
    """
    assert run_program(program) == "Live(objects=0, bytes=0)\n"


def test_ctrl_c(run_program):
    program = """
        import signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        shared = [[]]
        for _ in range(50):
            shared = [shared, shared]
        calls = (
            lambda: [fx.sleep_ms(10) for _ in range(10**4)],
            lambda: fx.apply(lambda x: time.sleep(100), 0),
            lambda: fx.echo_any(shared),
        )
        signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
        for call in calls:
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                call()
            except KeyboardInterrupt:
                print("interrupted")
        print(fx.add(1, 2), ferrule.live().objects)
    """
    assert run_program(program) == "interrupted\n" * 3 + "3 0\n"


def test_fork(run_program):
    program = """
        import threading, time, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        array, done = fx.ramp(4), threading.Event()

        def churn():
            while not done.is_set():
                ferrule.register_function("busy", abs)
                fx.apply(lambda x: fx.call_registered("busy", x), fx.Tracker().count)

        thread = threading.Thread(target=churn)
        thread.start()
        for _ in range(10):
            if os.fork() == 0:
                ferrule.register_function("child", abs)
                total = fx.sum(array) + fx.apply(abs, -2) + fx.call_registered("child", -1)
                raise SystemExit(int(total))
            print(os.waitstatus_to_exitcode(os.wait()[1]), end="", flush=True)
        done.set()
        thread.join()
    """
    assert run_program(program) == "9" * 10


def test_calls_release_the_gil(run_program):
    program = """
        import threading
        probe = fx.SharedProbe()
        while probe.most_at_once < 2:
            threads = [threading.Thread(target=probe.read, args=[50]) for _ in range(2)]
            [thread.start() for thread in threads]
            [thread.join() for thread in threads]
        print(probe.most_at_once)
    """
    assert run_program(program) == "2\n"


def test_import_leaves_the_interpreter_as_it_was(run_program):
    program = """
        import pathlib, sys

        def state():
            lines = pathlib.Path("/proc/self/status").read_text().splitlines()
            handlers = [line for line in lines if line.startswith("SigCgt")]
            return handlers, getattr(sys, "_is_gil_enabled", bool)()

        before = state()
        import ferrule
        print(state() == before)
    """
    assert run_program(program, prelude="") == "True\n"


@pytest.mark.parametrize("main_first", [False, True])
def test_sub_interpreter_is_refused(run_program, main_first):
    """This makes the interpreter as mod_wsgi does, with Py_NewInterpreter."""
    program = f"""
        import _testcapi, os
        if {main_first}:
            import ferrule
        _testcapi.run_in_subinterp(
            "try: import ferrule\\nexcept ImportError as error: print(error, flush=True)"
        )
        import ferrule
        fx = ferrule.load(os.path.join(os.environ["FERRULE_FIXTURES"], "libfixture.so"))
        print(fx.call_on_threads(lambda i: len(fx.ramp(2)), 2, 2))
    """
    refusal, total = run_program(program, prelude="", timeout=30).splitlines()
    assert "WSGIApplicationGroup %{GLOBAL}" in refusal
    assert total == "8"


def test_second_import_knows_the_first_ones_objects(run_program):
    program = """
        import sys
        ramp = fx.ramp(3)
        for name in [name for name in sys.modules if name.partition(".")[0] == "ferrule"]:
            del sys.modules[name]
        import ferrule
        print(isinstance(ramp, ferrule.NDArray), fx.sum(ramp))
    """
    assert run_program(program) == "True 3.0\n"
