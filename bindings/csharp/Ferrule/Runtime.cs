using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule;

/// <summary>What belongs to the whole process.</summary>
public static unsafe class Runtime
{
    private static volatile TaskScheduler s_scheduler = new Workers();

    /// <summary>Where async calls run, each of which blocks its thread. A change affects later calls.</summary>
    /// <remarks>At first it is Ferrule's own: at most four threads more than there are processors.</remarks>
    public static TaskScheduler Scheduler
    {
        get => s_scheduler;
        set => s_scheduler = value ?? throw new ArgumentNullException(nameof(value));
    }

    /// <summary>Lets a token stop the calls that a body makes on this thread.</summary>
    /// <remarks>It stops any call's wait for a guard, a stoppable function, and a stream between its items.</remarks>
    /// <exception cref="OperationCanceledException">The token stopped a call, or was cancelled already.</exception>
    public static T WithCancellation<T>(Func<T> body, CancellationToken cancellationToken)
    {
        ArgumentNullException.ThrowIfNull(body);
        using Stop? stop = Stop.Begin(cancellationToken);
        return body();
    }

    /// <inheritdoc cref="WithCancellation{T}(Func{T}, CancellationToken)"/>
    public static void WithCancellation(Action body, CancellationToken cancellationToken)
    {
        ArgumentNullException.ThrowIfNull(body);
        using Stop? stop = Stop.Begin(cancellationToken);
        body();
    }

    /// <summary>
    /// The native objects that are alive, and the bytes of their arrays and native sizes. Loaded
    /// libraries' modules and functions do not count.
    /// </summary>
    public static (long Objects, long Bytes) Live()
    {
        Reclaimer.Reclaim();
        using Value counts = Builtins.Invoke("ferrule.live");
        return (counts.Items[0].Bits - StandIns.Count, counts.Items[1].Bits);
    }

    /// <summary>
    /// Stores a value in a versioned format that every language reads: an array, a module, a model, a
    /// module's function, an instance whose class has <c>.serial</c>, or scalars, strings and collections of such.
    /// </summary>
    /// <exception cref="ArgumentException">The value cannot be stored, such as a delegate.</exception>
    public static byte[] Serialize(object? value)
    {
        using NDArray<byte> data = Serialization.Write(value);
        return data.Size <= Array.MaxLength
            ? data.ToArray()
            : throw new ArgumentException($"{data.Size} bytes do not fit an array. Give a stream.", nameof(value));
    }

    /// <summary>As <see cref="Serialize(object)"/>, to a stream and of any size.</summary>
    public static void Serialize(object? value, Stream destination)
    {
        ArgumentNullException.ThrowIfNull(destination);
        using NDArray<byte> data = Serialization.Write(value);
        Serialization.Copy(data, destination);
    }

    /// <summary>Restores a stored value, as a result of a call would come.</summary>
    /// <typeparam name="T">Any type that an argument may have, a generated model class, or object.</typeparam>
    /// <remarks>Stored data can name a library to load, so take it only from sources that you trust.</remarks>
    /// <exception cref="InvalidCastException">The value is not a T.</exception>
    public static T Deserialize<T>(ReadOnlySpan<byte> data)
    {
        fixed (byte* first = data)
        {
            using NDArray<byte> lent = UnsafeArrays.Wrap<byte>((nint)first, [data.Length], readOnly: true);
            return Serialization.Read<T>(lent);
        }
    }

    /// <summary>As <see cref="Deserialize{T}(ReadOnlySpan{byte})"/>, from the rest of a stream.</summary>
    public static T Deserialize<T>(Stream source)
    {
        ArgumentNullException.ThrowIfNull(source);
        using NDArray<byte> data = Serialization.ReadToEnd(source);
        return Serialization.Read<T>(data);
    }

    /// <summary>Registers a delegate under a name for modules to look up, in place of any other.</summary>
    public static void RegisterFunction(string name, Delegate function)
    {
        using PackedFunc packed = PackedFunc.From(function);
        RegisterFunction(name, packed);
    }

    /// <summary>Registers a function under a name for modules to look up, in place of any other.</summary>
    public static void RegisterFunction(string name, PackedFunc function)
    {
        ArgumentNullException.ThrowIfNull(function);
        using Hazard hazard = function.Protect();
        Register(name, hazard.Pointer);
    }

    /// <summary>Removes the function that is registered under a name, if any.</summary>
    public static void UnregisterFunction(string name) => Register(name, 0);

    /// <summary>Finds a registered function, which is the caller's to dispose.</summary>
    /// <exception cref="FerruleException">No function has that name.</exception>
    public static PackedFunc LookupFunction(string name)
    {
        Value result;
        int status = Imports.ferrule_function_lookup(Text.Terminated(name, nameof(name)), &result);
        return Codec<PackedFunc>.Take(status, &result);
    }

    private static void Register(string name, nint function)
    {
        Value result;
        int status = Imports.ferrule_function_register(Text.Terminated(name, nameof(name)), function, &result);
        Errors.Check(status, &result);
    }
}
