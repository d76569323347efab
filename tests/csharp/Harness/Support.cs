using System.Diagnostics;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Ferrule.Tests;

/// <summary>The files that run.py puts beside this program, and the checkout.</summary>
internal static class Files
{
    /// <summary>The fixture, for calls without generated code.</summary>
    public static Module Dynamic { get; } = Module.Load(Beside("libfixture.so"));

    public static string Checkout => Environment.GetEnvironmentVariable("FERRULE_CHECKOUT")!;

    public static string Beside(string name) => Path.Join(AppContext.BaseDirectory, name);

    public static string Fixture(string name) =>
        Path.Join(Environment.GetEnvironmentVariable("FERRULE_FIXTURES"), name);
}

internal sealed class TemporaryFolder : IDisposable
{
    public string Root { get; } = Directory.CreateTempSubdirectory("ferrule-").FullName;

    public string this[string name] => Path.Join(Root, name);

    public void Dispose() => Directory.Delete(Root, recursive: true);
}

internal static class Collected
{
    /// <summary>What is alive once the collector has run: for a few rounds, since a release may drop more.</summary>
    public static (long Objects, long Bytes) Live((long, long)? expected = null)
    {
        int rounds = 0;
        do
        {
            // The thread that ended an async test may still be on its way out of it.
            Thread.Sleep(5 * rounds * rounds);
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        while (expected is not null && Runtime.Live() != expected && ++rounds < 10);
        return Runtime.Live();
    }

    /// <summary>Runs on a thread that then ends, so that nothing it made is still rooted.</summary>
    public static T Elsewhere<T>(Func<T> make)
    {
        Task<T> task = Task.Factory.StartNew(make, TaskCreationOptions.LongRunning);
        return task.GetAwaiter().GetResult();
    }

    public static bool IsGone(WeakReference reference) => SpinWait.SpinUntil(
        () =>
        {
            Live();
            return !reference.IsAlive;
        },
        TimeSpan.FromSeconds(10));
}

internal static class Threads
{
    /// <summary>Runs a body that may block, on a thread of its own.</summary>
    public static Task Start(Action body) => Task.Factory.StartNew(body, TaskCreationOptions.LongRunning);

    /// <summary>Waits for what has no event of its own.</summary>
    public static void Until(Func<bool> condition, [CallerArgumentExpression(nameof(condition))] string text = "") =>
        Assert.True(SpinWait.SpinUntil(condition, TimeSpan.FromSeconds(60)), text);

    /// <summary>Runs a body on several threads that start together, and rethrows their failures.</summary>
    public static void Run(int count, Action<int> body)
    {
        using var start = new Barrier(count);
        Task.WaitAll([.. Enumerable.Range(0, count).Select(i => Task.Factory.StartNew(
            () =>
            {
                start.SignalAndWait();
                body(i);
            },
            TaskCreationOptions.LongRunning))]);
    }
}

internal static class Resident
{
    /// <summary>As <see cref="Child.Run"/>, with a nursery whose size does not follow the processor's cache.</summary>
    public static string Run(Action<string[]> body, params string[] args) =>
        Child.RunWith(("DOTNET_GCgen0MaxBudget", $"{16 << 20:x}"), body, args);

    public static void StayedUnder(int megabytes)
    {
        long peak = Process.GetCurrentProcess().PeakWorkingSet64 >> 20;
        Assert.True(peak < megabytes, $"the peak of {peak} MB is under {megabytes}");
        Console.WriteLine($"{peak} MB resident at most");
    }
}

internal static class Child
{
    /// <summary>Runs a static method of this program in a new process, and gives its output.</summary>
    public static string Run(Action<string[]> body, params string[] args) =>
        RunFrom(typeof(Child).Assembly.Location, body, args);

    public static string RunFrom(string program, Action<string[]> body, params string[] args) =>
        Execute(Start(program, body, args));

    public static string RunWith((string Name, string Value) variable, Action<string[]> body, params string[] args)
    {
        ProcessStartInfo start = Start(typeof(Child).Assembly.Location, body, args);
        start.Environment[variable.Name] = variable.Value;
        return Execute(start);
    }

    public static string Python(params string[] args) =>
        Execute(new ProcessStartInfo(Environment.GetEnvironmentVariable("FERRULE_PYTHON")!, args));

    public static int Enter(string name, string[] args)
    {
        string[] parts = name.Split(':');
        Type.GetType(parts[0])!.GetMethod(parts[1], BindingFlags.NonPublic | BindingFlags.Static)!
            .CreateDelegate<Action<string[]>>()(args);
        return 0;
    }

    private static ProcessStartInfo Start(string program, Action<string[]> body, string[] args) => new(
        Environment.ProcessPath!,
        [program, "--child", $"{body.Method.DeclaringType!.FullName}:{body.Method.Name}", .. args]);

    /// <summary>Expects exit status 0 and nothing on the error stream.</summary>
    private static string Execute(ProcessStartInfo start)
    {
        start.RedirectStandardOutput = start.RedirectStandardError = true;
        using Process process = Process.Start(start)!;
        Task<string> output = process.StandardOutput.ReadToEndAsync();
        Task<string> errors = process.StandardError.ReadToEndAsync();
        if (!process.WaitForExit(TimeSpan.FromSeconds(500)))
        {
            process.Kill();
            throw new TimeoutException($"{string.Join(' ', start.ArgumentList)} hangs.");
        }

        Assert.Equal((0, ""), (process.ExitCode, errors.Result), output.Result);
        return output.Result.Trim();
    }
}
