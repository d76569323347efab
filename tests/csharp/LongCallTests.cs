using Fixture;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

/// <summary>Calls that are stopped or awaited.</summary>
internal static class LongCallTests
{
    private static readonly CancellationToken Cancelled = new(canceled: true);

    public static void StoppedCall()
    {
        StopOnArrival(Spin);
        StopOnArrival((gate, token) => SpinOnThread(gate, token));
        StopOnArrival((gate, token) => Dynamic.Call("spin", new Named("gate", gate), token));
        StopOnArrival((gate, token) => Runtime.WithCancellation(() => Spin(gate), token));

        // An outer token reaches a call that has one of its own, and one in a callback.
        using var never = new CancellationTokenSource();
        StopOnArrival((gate, token) => Runtime.WithCancellation(() => Spin(gate, never.Token), token));
        StopOnArrival((gate, token) => Runtime.WithCancellation(() => CallBack(() => SpinOnThread(gate).Size), token));

        Assert.Throws<OperationCanceledException>(() => SumTo(3, Cancelled));
        Assert.Equal((3, 13, 3), (SumTo(3), SumTo(3, 10, never.Token), SumTo(3, cancellationToken: default)));
        Assert.Throws<ArgumentException>(() => SumTo(-1, never.Token), "negative");
    }

    public static void StopListener()
    {
        StopOnArrival(WaitForStop);
        StopOnArrival((each, token) => Dynamic.Call("wait_for_stop", each, token));

        // The listener waits for a lock under which the call is in .NET, and that must not hold up the call.
        using var gate = new Gate();
        using var source = new CancellationTokenSource();
        Task? stopper = null;
        Assert.Throws<OperationCanceledException>(() => SpinAfter(StartToStop, gate, source.Token));
        stopper!.Wait();

        void StartToStop()
        {
            stopper = Threads.Start(source.Cancel);
            source.Token.WaitHandle.WaitOne();
            Assert.Equal(3, Add(1, 2));
        }
    }

    public static async Task StoppedWait()
    {
        using var worker = new Worker();
        using var gate = new Gate();
        Task holder = worker.HoldAsync(gate);
        gate.WaitFor(1);
        Action<CancellationToken>[] waiters =
        [
            token => worker.Work(gate, token),
            token => Runtime.WithCancellation(() => worker.Add(1), token),
            token => Dynamic.Call("Worker.add", worker, 1, token),
        ];
        foreach (Action<CancellationToken> waiter in waiters)
        {
            using var source = new CancellationTokenSource();
            Task waiting = Threads.Start(() => Assert.Throws<OperationCanceledException>(() => waiter(source.Token)));

            // No event says that a wait has begun. The guard is held throughout, so only the stop can end it.
            source.CancelAfter(30);
            await waiting;
        }

        gate.Open();
        await holder;
        Assert.Equal((0, 1), (worker.Count(), gate.Arrivals));
    }

    public static async Task AsyncCall()
    {
        Assert.Equal((3, 13), (await SumToAsync(3), await SumToAsync(3, start: 10)));
        Assert.Equal<object?>(13L, await Files.Dynamic.CallAsync("sum_to", 3, new Named("start", 10)));
        Assert.Equal(1, await CallBackAsync(() => Thread.CurrentThread.Name == "Ferrule worker" ? 1 : 0));
        Assert.Throws<ArgumentException>(() => SumToAsync(-1).GetAwaiter().GetResult(), "negative");
        var failure = new TimeoutException();
        Task failing = CallBackAsync(() => throw failure);
        Assert.Equal(failure, Assert.Throws<AggregateException>(failing.Wait).InnerException);

        // The second call waits for the guard, but its caller does not.
        using Worker worker = await Worker.MakeAsync();
        using var gate = new Gate();
        Task holder = worker.HoldAsync(gate);
        gate.WaitFor(1);
        Task added = worker.AddAsync(5);
        Assert.True(!added.IsCompleted);
        gate.Open();
        await Task.WhenAll(holder, added);
        Assert.Items([5], worker.Entries());

        NDArray<double> scoped;
        using (new Scope())
        {
            scoped = await DoubledAfterAsync(gate, NDArray.From([1.0]));
        }

        Assert.True(scoped.IsClosed);
    }

    public static async Task AsyncCancelled()
    {
        using var worker = new Worker();
        var before = Runtime.Live();
        await CancelOnArrival(SpinAsync);
        await CancelOnArrival(SpinOnThreadAsync);
        await CancelOnArrival(WaitForStopAsync);
        await CancelOnArrival(worker.WorkAsync);
        await CancelOnArrival((gate, token) => Files.Dynamic.CallAsync("spin", gate, token));
        await Assert.Cancelled(SumToAsync(3, Cancelled), Cancelled);
        Assert.Equal(before, Runtime.Live());

        // A function without a token runs on, and its result is freed with no help from the collector.
        using (var gate = new Gate())
        using (NDArray<double> values = NDArray.Zeros<double>(1000))
        using (var source = new CancellationTokenSource())
        {
            Task call = DoubledAfterAsync(gate, values, source.Token);
            gate.WaitFor(1);
            source.Cancel();
            await Assert.Cancelled(call, source.Token);
            gate.Open();
        }

        Threads.Until(() => Runtime.Live() == before);
    }

    public static async Task AsyncKeepsArguments()
    {
        using var gate = new Gate();
        NDArray<double> values = NDArray.From([1.0, 2, 3]);
        Gate closed = gate.Retain();
        Task<NDArray<double>>[] calls =
        [
            DoubledAfterAsync(closed, values[1..]),
            Files.Dynamic.CallAsync<NDArray<double>>("doubled_after", closed, values[1..]),
        ];
        values.Dispose();
        closed.Dispose();
        Collected.Live();
        gate.Open();
        Assert.Items([4, 6, 4, 6], (await Task.WhenAll(calls)).SelectMany(each => each));
        Assert.Throws<ObjectDisposedException>(() => DoubledAfterAsync(gate, values));
    }

    public static async Task AsyncExecutor()
    {
        TaskScheduler own = Runtime.Scheduler;
        int most = own.MaximumConcurrencyLevel;
        using (var gate = new Gate())
        using (NDArray<double> values = NDArray.From([1.0]))
        using (var source = new CancellationTokenSource())
        {
            Task[] calls = [.. Enumerable.Range(0, most).Select(_ => DoubledAfterAsync(gate, values))];
            gate.WaitFor(most);
            Task queued = SpinAsync(gate, source.Token);
            Task last = DoubledAfterAsync(gate, values);
            source.Cancel();
            await Assert.Cancelled(queued, source.Token);
            Assert.Equal(most, gate.Arrivals);
            gate.Open();
            await Task.WhenAll([.. calls, last]);
            Assert.Equal(most + 1, gate.Arrivals);
        }

        var mine = new Manual();
        Runtime.Scheduler = mine;
        try
        {
            Task<long> call = CallBackAsync(() => Environment.CurrentManagedThreadId);
            Assert.True(!call.IsCompleted);
            mine.RunAll();
            Assert.Equal(Environment.CurrentManagedThreadId, await call);

            mine.IsClosed = true;
            var before = Runtime.Live();
            Assert.Throws<TaskSchedulerException>(() => CallBackAsync(() => 1));
            Assert.Equal(before, Runtime.Live());
        }
        finally
        {
            Runtime.Scheduler = own;
        }
    }

    public static void ExitWithCallsInFlight() => Assert.Equal("stopped", Child.Run(ExitAmidAsyncCalls));

    private static void ExitAmidAsyncCalls(string[] args)
    {
        var gate = new Gate();
        var worker = new Worker();
        Forget(SpinAsync(gate));
        Forget(WaitForStopAsync(gate));
        Forget(worker.WorkAsync(gate));
        Forget(CallBackAsync(() =>
        {
            Assert.Throws<OperationCanceledException>(() => Spin(gate));
            Console.WriteLine("stopped");
            return 0;
        }));
        gate.WaitFor(4);
        for (int i = 0; i < 20; i++)
        {
            Forget(worker.AddAsync(i));
        }

        // An exception from this would end the process with an error.
        static async void Forget(Task task) => await task;
    }

    private static void StopOnArrival(Action<Gate, CancellationToken> call)
    {
        using var gate = new Gate();
        using var source = new CancellationTokenSource();
        Task stopper = Threads.Start(() =>
        {
            gate.WaitFor(1);
            source.Cancel();
        });
        Assert.Equal(
            source.Token, Assert.Throws<OperationCanceledException>(() => call(gate, source.Token)).CancellationToken);
        stopper.Wait();
    }

    private static async Task CancelOnArrival(Func<Gate, CancellationToken, Task> start)
    {
        using var gate = new Gate();
        using var source = new CancellationTokenSource();
        Task call = start(gate, source.Token);
        gate.WaitFor(1);
        source.Cancel();
        await Assert.Cancelled(call, source.Token);
    }

    /// <summary>Runs its tasks when it is told to, on that thread.</summary>
    private sealed class Manual : TaskScheduler
    {
        private readonly List<Task> _tasks = [];

        public bool IsClosed { get; set; }

        public void RunAll() => _tasks.ForEach(task => TryExecuteTask(task));

        protected override void QueueTask(Task task)
        {
            ObjectDisposedException.ThrowIf(IsClosed, this);
            _tasks.Add(task);
        }

        protected override bool TryExecuteTaskInline(Task task, bool taskWasPreviouslyQueued) => false;

        protected override IEnumerable<Task> GetScheduledTasks() => _tasks;
    }
}
