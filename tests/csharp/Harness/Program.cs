using System.Diagnostics;
using System.Reflection;

namespace Ferrule.Tests;

/// <summary>A heavier test, which runs only with --full.</summary>
[AttributeUsage(AttributeTargets.Method)]
internal sealed class FullAttribute : Attribute;

/// <summary>
/// Runs each public static method of each class named *Tests, and then checks that it left no
/// native object behind. Usage: [--full] [--stress-seconds N] [--seed N] [PART_OF_A_NAME...].
/// </summary>
internal static class Program
{
    public static bool IsFull { get; private set; }

    public static double StressSeconds { get; private set; } = 1;

    public static int Seed { get; private set; } = 20240;

    private static int Main(string[] args)
    {
        if (args is ["--child", string child, .. string[] rest])
        {
            return Child.Enter(child, rest);
        }

        var filters = new List<string>();
        for (int i = 0; i < args.Length; i++)
        {
            switch (args[i])
            {
                case "--full":
                    IsFull = true;
                    break;
                case "--stress-seconds":
                    StressSeconds = int.Parse(args[++i]);
                    break;
                case "--seed":
                    Seed = int.Parse(args[++i]);
                    break;
                default:
                    filters.Add(args[i]);
                    break;
            }
        }

        MethodInfo[] tests =
        [
            .. typeof(Program).Assembly.GetTypes()
                .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
                .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
                .Where(test => IsFull || !test.IsDefined(typeof(FullAttribute)))
                .Where(test => filters.Count == 0 || filters.Any(NameOf(test).Contains)),
        ];
        int failed = tests.Count(test => !Passes(test));
        Console.WriteLine($"{tests.Length - failed} passed, {failed} failed");
        return failed == 0 && tests.Length > 0 ? 0 : 1;
    }

    private static string NameOf(MethodInfo test) => $"{test.DeclaringType!.Name}.{test.Name}";

    private static bool Passes(MethodInfo test)
    {
        Exception? failure = null;
        var before = Collected.Live();
        var clock = Stopwatch.StartNew();

        // A thread of its own lets a hang be reported, and leaves no roots behind on a stack.
        var thread = new Thread(() =>
        {
            try
            {
                object? result = test.Invoke(null, BindingFlags.DoNotWrapExceptions, null, null, null);
                (result as Task)?.GetAwaiter().GetResult();
            }
            catch (Exception exception)
            {
                failure = exception;
            }
        })
        { IsBackground = true };
        thread.Start();
        if (!thread.Join(TimeSpan.FromSeconds(600 + StressSeconds)))
        {
            failure = new TimeoutException("The test hangs.");
        }

        if (failure is null && Collected.Live(expected: before) is var after && after != before)
        {
            failure = new AssertionException($"Live objects and bytes went from {before} to {after}.");
        }

        Console.WriteLine($"{(failure is null ? "ok  " : "FAIL")} {NameOf(test)} ({clock.ElapsedMilliseconds} ms)");
        if (failure is not null)
        {
            Console.WriteLine(failure);
        }

        return failure is null;
    }
}
