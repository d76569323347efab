using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using Ferrule.Values;

namespace Ferrule.Native;

/// <summary>Native errors to exceptions, and back.</summary>
internal static unsafe class Errors
{
    /// <summary>Gives the owned result of a native function, or throws its error.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Value Check(int status, Value* result)
    {
        if (status != 0)
        {
            Throw(*result);
        }

        // Field by field, as it was written: one wide load of two recent stores would stall.
        return new Value(result->Tag, result->Bits, result->Extra);
    }

    /// <summary>Puts an error that carries a callback's exception in a result slot.</summary>
    public static int Fail(Exception exception, Value* result)
    {
        try
        {
            string message = exception.Message.Replace('\0', '\uFFFD');
            using Value cause = Contexts.Box(ExceptionDispatchInfo.Capture(exception));
            return Imports.ferrule_fail(KindOf(exception), message, cause.Object, result);
        }
        catch (Exception)
        {
            // Message is the user's code too, and nothing may unwind into the native caller.
            return Imports.ferrule_fail("runtime", exception.GetType().Name, 0, result);
        }
    }

    /// <summary>The exception for a borrowed error: the very same one if it began here.</summary>
    public static Exception ToException(nint error) =>
        Original(error)?.SourceException ?? Translate(error, Imports.MaxNesting);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Throw(Value error)
    {
        ExceptionDispatchInfo? original;
        Exception? translated;
        using (error)
        {
            original = Original(error.Object);
            translated = original is null ? Translate(error.Object, Imports.MaxNesting) : null;
        }

        original?.Throw();
        throw translated!;
    }

    private static ExceptionDispatchInfo? Original(nint error) =>
        Contexts.Find(Imports.ferrule_error_cause(error)) as ExceptionDispatchInfo;

    private static Exception Translate(nint error, int depth)
    {
        string kind = Marshal.PtrToStringUTF8(Imports.ferrule_error_kind(error)) ?? "runtime";
        string message = Marshal.PtrToStringUTF8(Imports.ferrule_error_message(error))
            ?? "A native function failed without an error.";
        nint cause = Imports.ferrule_error_cause(error);
        Exception? inner = depth > 0 && Imports.ferrule_error_kind(cause) != 0
            ? Original(cause)?.SourceException ?? Translate(cause, depth - 1)
            : null;
        uint id = Imports.ferrule_object_type(cause);
        if (id == 0)
        {
            return Standard(kind, message, inner);
        }

        DeclaredType type = DeclaredType.Of(id);
        Exception typed = Classes<GeneratedException>.For(type).FirstOrDefault()?.Create(message, inner)
            ?? Standard(kind, message, inner);
        typed.Data[nameof(Instance.TypeKey)] = type.Key;
        return typed;
    }

    private static Exception Standard(string kind, string message, Exception? inner) => kind switch
    {
        "type" or "value" => new ArgumentException(message, inner),
        "overflow" => new OverflowException(message, inner),
        "index" => new ArgumentOutOfRangeException(message, inner),
        "closed" => new ObjectDisposedException(message, inner),
        "not_found" => new FileNotFoundException(message, inner),
        "memory" => new OutOfMemoryException(message, inner),
        "cancelled" => new OperationCanceledException(message, inner, Stop.Cancelled),
        _ => new FerruleException(message, inner) { Kind = kind },
    };

    private static string KindOf(Exception exception) => exception switch
    {
        FerruleException error => error.Kind,
        ArgumentOutOfRangeException or IndexOutOfRangeException => "index",
        ArgumentException => "value",
        InvalidCastException => "type",
        OverflowException => "overflow",
        ObjectDisposedException => "closed",
        FileNotFoundException => "not_found",
        OutOfMemoryException => "memory",
        OperationCanceledException => "cancelled",
        _ => "runtime",
    };
}
