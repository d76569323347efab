using System.Collections;
using System.Runtime.CompilerServices;

namespace Ferrule.Tests;

internal sealed class AssertionException(string message) : Exception(message);

internal static class Assert
{
    public static void True(bool condition, [CallerArgumentExpression(nameof(condition))] string text = "")
    {
        if (!condition)
        {
            throw new AssertionException($"Not true: {text}");
        }
    }

    /// <summary>Compares values, and lists, maps and tuples item by item.</summary>
    public static void Equal<T>(T expected, T actual, string context = "")
    {
        if (!Same(expected, actual))
        {
            throw new AssertionException($"Expected {Show(expected)}, but got {Show(actual)}. {context}");
        }
    }

    public static void Items<T>(T[] expected, IEnumerable<T> actual, string context = "") =>
        Equal(expected, [.. actual], context);

    public static void Contains(string text, params string[] parts) =>
        Array.ForEach(
            parts, part => True(text.Contains(part, StringComparison.Ordinal), $"\"{part}\" is in \"{text}\""));

    /// <summary>Expects exactly this type of exception, with each of the words in its message.</summary>
    public static T Throws<T>(Action action, params string[] words)
        where T : Exception
    {
        try
        {
            action();
        }
        catch (T exception) when (exception.GetType() == typeof(T))
        {
            Contains(exception.Message, words);
            return exception;
        }

        throw new AssertionException($"Expected {typeof(T).Name}, but nothing was thrown.");
    }

    public static T Throws<T>(Func<object?> action, params string[] words)
        where T : Exception => Throws<T>(() => { action(); }, words);

    /// <summary>Expects a task that ends as cancelled by that token, and not as faulted.</summary>
    public static async Task Cancelled(Task task, CancellationToken token)
    {
        await Task.WhenAny(task);
        Equal(TaskStatus.Canceled, task.Status, $"{task.Exception}");
        try
        {
            await task;
        }
        catch (OperationCanceledException exception)
        {
            Equal(token, exception.CancellationToken);
        }
    }

    private static bool Same(object? a, object? b) => (a, b) switch
    {
        (double x, double y) => BitConverter.DoubleToInt64Bits(x) == BitConverter.DoubleToInt64Bits(y),
        (byte[], not byte[]) or (not byte[], byte[]) or (IDictionary, not IDictionary) => false,
        _ when Parts(a) is { } x && Parts(b) is { } y => x.Length == y.Length && x.Zip(y, Same).All(same => same),
        _ => Equals(a, b),
    };

    private static object?[]? Parts(object? value) => value switch
    {
        string => null,
        IDictionary map => [.. map.Keys.Cast<object>().Select(key => (key, map[key]))],
        IEnumerable items => [.. items.Cast<object?>()],
        ITuple tuple => [.. Enumerable.Range(0, tuple.Length).Select(i => tuple[i])],
        _ => null,
    };

    private static string Show(object? value) =>
        Parts(value) is { } parts ? $"[{string.Join(", ", parts.Select(Show))}]" : $"{value ?? "null"}";
}
