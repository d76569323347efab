// Fits y = exp(a x + b) + c, and prints a, b, c, the cost and the iterations.
using Ceres;
using Ferrule;

var options = new SolverOptions { LinearSolverType = LinearSolverType.DenseQr, FunctionTolerance = 1e-9 };
SolverOptions threaded = options with { NumThreads = 2 };
var mine = new TimeoutException();

Fits();
Errors();
Stops();
Loop();
for (int tries = 0; tries < 200 && Runtime.Live().Objects > 0; tries++)
{
    GC.Collect();
    Thread.Sleep(50);
}

Console.WriteLine($"alive: {Runtime.Live().Objects}");

void Fits()
{
    new Fit().Show("plain", options);
    Fit huber;
    using (var loss = new HuberLoss(0.2))
    {
        huber = new Fit(loss);
    }

    huber.Show("huber", options);
    new Fit(new Logarithm()).Show("own loss", options);
    new Fit(new ScaledLoss(new Logarithm(), 2), OnWorker(() => { })).Show("threads", threaded);
    Fit prior = new(), held = new();
    NDArray<double> weights = NDArray.Wrap(new double[,] { { 30, 10 }, { 0, 20 } });
    prior.Problem.AddResidualBlock(new NormalPrior(weights, [0.2, 0.4]), [prior.Curve]);
    prior.Show("prior", options);
    held.Problem.SetConstant(held.Offset);
    held.Show("fixed", options);
}

void Errors()
{
    var again = new Fit();
    Exception?[] found =
    [
        Failure(() => CeresModule.Solve(new Fit(null, Fail).Problem, options)),
        Failure(() => CeresModule.Solve(new Fit(null, OnWorker(Fail)).Problem, threaded)),
        Failure(() => CeresModule.Solve(new Fit(new ScaledLoss(new Logarithm(OnWorker(Fail)), 2)).Problem, threaded)),
        Failure(() => CeresModule.Solve(again.Problem, options, [new Watcher(Fail)])),
    ];
    Console.WriteLine($"own errors: {found.Count(error => error == mine)}");
    again.Show("after an error", options);
}

void Stops()
{
    var fit = new Fit();
    using CancellationTokenSource first = new(), second = new();
    Watcher direct = new(first.Cancel), awaited = new(second.Cancel);
    Require(Failure(() => CeresModule.Solve(fit.Problem, options, [direct], first.Token)) is OperationCanceledException);
    Task solving = CeresModule.SolveAsync(fit.Problem, options, [awaited], second.Token);
    Require(Failure(solving.GetAwaiter().GetResult) is OperationCanceledException);
    Console.WriteLine($"stopped at: {direct.Last} {awaited.Last}");
    fit.Show("after a stop", options);
}

void Loop()
{
    for (int turn = 0; turn < 300; turn++)
    {
        using Problem problem = new Fit(new ScaledLoss(new Logarithm(), 2), points: 5).Problem;
        CeresModule.Solve(problem, threaded with { MaxNumIterations = 3 });
        Require(Failure(() => CeresModule.Solve(new Fit(null, Fail, 2).Problem, threaded)) == mine);
    }
}

void Fail() => throw mine;

static void Require(bool condition) => System.Diagnostics.Trace.Assert(condition);

static Exception? Failure(Action action)
{
    try
    {
        action();
        return null;
    }
    catch (Exception error)
    {
        return error;
    }
}

// Acts on Ceres's threads. The caller's waits for one, so that it cannot do all the work.
static Action OnWorker(Action action)
{
    Thread caller = Thread.CurrentThread;
    var arrived = new ManualResetEventSlim();
    return () =>
    {
        if (Thread.CurrentThread != caller)
        {
            arrived.Set();
            action();
        }

        Require(arrived.Wait(TimeSpan.FromMinutes(1)));
    };
}

/// <summary>Only the problem holds the cost functions and the loss.</summary>
internal sealed class Fit
{
    public Fit(LossFunction? loss = null, Action? visit = null, int points = 100)
    {
        for (int i = 0; i < points; i++)
        {
            Problem.AddResidualBlock(new Point(i, visit), [Curve, Offset], loss);
        }
    }

    public NDArray<double> Curve { get; } = NDArray.Zeros<double>(2);

    public NDArray<double> Offset { get; } = NDArray.Zeros<double>(1);

    public Problem Problem { get; } = new();

    public void Show(string name, SolverOptions options)
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        using Summary summary = CeresModule.Solve(Problem, options);
        Console.WriteLine(FormattableString.Invariant(
            $"{name}: {Curve[0]} {Curve[1]} {Offset[0]} {summary.FinalCost} {summary.Iterations.Count}"));
        Problem.Dispose();
    }
}

internal sealed class Point(int i, Action? visit) : CostFunction(1, [2, 1])
{
    private double X => i / 20.0;

    private double Y => Math.Exp((0.3 * X) + 0.1) + 0.5 + (0.1 * Math.Sin(37 * i)) + (i % 17 == 0 ? 3 : 0);

    public override bool Evaluate(
        IReadOnlyList<NDArray<double>> parameters, NDArray<double> residuals, IReadOnlyList<NDArray<double>?> jacobians)
    {
        visit?.Invoke();
        double growth = Math.Exp((parameters[0][0] * X) + parameters[0][1]);
        residuals[0] = growth + parameters[1][0] - Y;
        jacobians[0]?.CopyFrom([growth * X, growth]);
        jacobians[1]?.Fill(1);
        return true;
    }
}

internal sealed class Logarithm(Action? visit = null) : LossFunction
{
    public override Rho Evaluate(double squaredNorm)
    {
        visit?.Invoke();
        double total = 1 + squaredNorm;
        return new Rho(Math.Log(total), 1 / total, -1 / (total * total));
    }
}

/// <summary>Acts after the second iteration, and notes the last.</summary>
internal sealed class Watcher(Action action) : IterationCallback
{
    public int Last { get; private set; }

    public override Verdict Call(IterationSummary summary)
    {
        Last = summary.Iteration;
        if (Last == 2)
        {
            action();
        }

        return Verdict.Proceed;
    }
}
