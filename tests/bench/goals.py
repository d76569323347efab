"""The ratios that Ferrule aims for, and a chart of the measured ones beside them."""

import re
import statistics

ESTIMATOR = "(linear|forest|boosting|svm|mlp)"
# The table, a pattern for its cases, the peer, and the most that Ferrule's figure may be of its.
GOALS = [
    ("python", "add", "nanobind", 1.15),
    ("python", "add", "tvm-ffi", 1 / 2.5),
    ("python", "three NumPy arrays", "nanobind", 1 / 4),
    ("python", "three NumPy arrays", "tvm-ffi", 1 / 6),
    ("python", "three torch tensors", "tvm-ffi", 1),
    ("python", "return a small array", "tvm-ffi", 1 / 3),
    ("python", "callback", "nanobind", 1.25),
    ("python", "pass a callback and call it once", "nanobind", 1.2),
    ("python", "100,000 doubles (in|out)", "nanobind", 1),
    ("python", "a map of 1,000 strings in", "nanobind", 1.1),
    ("python", "method|property", "nanobind", 1.25),
    ("python", "method|property", "free function", 1.8),
    ("python", "make and drop an object|override", "nanobind", 1.5),
    ("python", "two threads, one const method", "one thread", 2),
    ("python", "import", "tvm-ffi", 1 / 10),
    ("java", "add", "hand-written JNI", 2),
    ("java", "three arrays", "hand-written JNI", 4),
    ("java", "callback", "hand-written JNI", 2.5),
    ("java_traffic", "a million doubles for a vector", "array copy", 3),
    ("java", "method", "our free function", 3),
    ("java", "const method, two threads", "one thread", 2),
    ("csharp", "C#, add", "P/Invoke", 1.6),
    ("csharp", "C#, three arrays", "SafeHandle P/Invoke", 1.2),
    ("csharp", "C#, three views", "SafeHandle P/Invoke", 2),
    ("csharp", "C#, a million doubles in, as an? (array|span)", "array copy", 3),
    ("csharp", "C#, method", "our free function", 4),
    ("csharp", "C#, const method, two threads", "one thread", 2),
    ("models", f"{ESTIMATOR}, 1 row, . threads?", "onnxruntime", 1 / 3),
    ("models", "(forest|boosting), 10,000 rows, . threads?", "onnxruntime", 1 / 2),
    ("models", "(linear|svm|mlp), 10,000 rows, . threads?", "onnxruntime", 1),
    ("models", "minilm, .* tokens, . threads?", "onnxruntime", 1.05),
    ("models", ".*, 1 image, . threads?", "onnxruntime", 1.1),
    ("models", ".*, (load|peak memory)", "onnxruntime", 1),
    ("deployed", "minilm-int8, .* threads?", "onnxruntime", 0.9),
    ("deployed", "minilm-(4bit|optimized), .* threads?", "onnxruntime", 1),
    ("deployed", "(mobilenetv2|resnet18)-.* threads?", "onnxruntime", 1),
    ("deployed", "tfidf, .* threads?", "onnxruntime", 1 / 2),
    ("deployed", "distilgpt2, .* threads?", "onnxruntime", 0.95),
    ("deployed", "(lstm|kokoro).* threads?", "onnxruntime", 1),
    ("deployed", "(distilgpt2|lstm).*, peak memory", "onnxruntime", 1),
]


def ratios(ours, theirs):
    """One for each round. A host's speed drifts, so only samples from the same round compare."""
    return [a / b for a, b in zip(ours["samples"], theirs["samples"], strict=True)]


def measured(tables):
    """Each goal's case, peer, ratio and limit, from {table: {case: {side: row}}}."""
    for table, pattern, peer, goal in GOALS:
        if table not in tables:
            continue
        cases = [case for case in tables[table] if re.fullmatch(pattern, case)]
        if not cases:
            raise SystemExit(f"the table {table} has no case for the goal '{pattern}'")
        for case in cases:
            sides = tables[table][case]
            ratio = statistics.median(ratios(sides["ferrule"], sides[peer]))
            language = {"python": "Python, ", "java": "Java, ", "java_traffic": "Java, "}.get(
                table, ""
            )
            yield language + case, peer, ratio, goal


def draw(results, path):
    """Draws the calls, and the models' runs on one thread, as an SVG file."""
    import matplotlib
    from matplotlib.figure import Figure

    calls = [(f"{case} / {peer}", *rest) for case, peer, *rest in results if peer != "onnxruntime"]
    models = [(c.removesuffix(", 1 thread"), *rest) for c, _, *rest in results if ", 1 thread" in c]
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    titles = "Calls", "Models on one thread / onnxruntime"
    for axes, title, rows in zip(figure.subplots(1, 2), titles, (calls, models), strict=True):
        labels, values, goals = zip(*reversed(rows), strict=True)
        labels = [f"{label}: {value:.2f}" for label, value in zip(labels, values, strict=True)]
        axes.barh(labels, values, color="#4477aa")
        axes.scatter(goals, labels, marker="|", s=150, color="#cc3311", label="goal")
        axes.axvline(1, color="#999999", linewidth=0.8, zorder=0)
        axes.set(title=title, xlabel="Ferrule's time over the peer's")
        axes.margins(x=0.1, y=0.02)
        axes.tick_params(labelsize=9)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].legend(frameon=False, loc="upper right")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ferrule"}):
        figure.savefig(
            path, metadata=dict.fromkeys(["Creator", "Date"]) if path.suffix == ".svg" else None
        )
