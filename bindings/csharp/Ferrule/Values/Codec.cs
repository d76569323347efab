using System.Numerics;
using System.Runtime.CompilerServices;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>
/// Converts one .NET type to and from native values. Generated calls, dynamic calls and callbacks
/// all come here. Null is none for every type; whether that is allowed is a native check.
/// </summary>
/// <remarks>
/// A type's codec is the one that a wrapper defined, or one of the runtime's own, and only failing
/// those one that is <see cref="Reflected"/>.
/// </remarks>
internal abstract unsafe class Codec<T>
{
    private static Codec<T>? s_current;

    // Not a static initializer, which would wrap the error for an unsupported type.
    public static Codec<T> Current => s_current ?? Choose();

    public static Codec<T>? Defined => s_current;

    protected virtual bool ReadsVariants => false;

    public static void Define(Codec<T> codec)
    {
        s_current = codec;
        Untyped.Add<T>();
    }

    /// <summary>Converts a borrowed value. The arrays in it join the scope.</summary>
    /// <remarks>To any type but a wrapper's own for it, a variant is the value of its alternative.</remarks>
    public static T Read(in Value value, Scope? scope) =>
        value.TryToScalar(out T scalar) || IsNull(value.Tag) ? scalar
        : value.Tag == Tag.Variant && !Current.ReadsVariants ? Read(value.Items[0], scope)
        : Current.ReadSome(value, scope);

    /// <summary>Makes an owned value, which lies inside depth lists and maps.</summary>
    public static Value Write(T value, int depth) =>
        Value.TryFromScalar(value, out Value scalar) || value is null ? scalar : Current.WriteSome(value, depth);

    /// <summary>Converts a result and releases it.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static T Take(Value owned) => owned.TryToScalar(out T scalar) ? scalar : ReadAndRelease(owned);

    /// <summary>Converts and releases what a native function left in its result slot, or throws its error.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static T Take(int status, Value* result) =>
        result->TryToScalar(out T scalar) || IsNull(result->Tag) ? scalar : CheckAndTake(status, result);

    protected static InvalidCastException Mismatch(in Value value) =>
        new($"Expected {typeof(T)}, but got a native {value.Tag.ToString().ToLowerInvariant()}.");

    protected abstract T ReadSome(in Value value, Scope? scope);

    protected abstract Value WriteSome(T value, int depth);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static bool IsNull(Tag tag) => default(T) is null && tag == Tag.None;

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static T CheckAndTake(int status, Value* result) => ReadAndRelease(Errors.Check(status, result));

    private static T ReadAndRelease(Value owned)
    {
        using (owned)
        {
            return Read(owned, Scope.Current);
        }
    }

    private static Codec<T> Choose()
    {
        Type type = typeof(T);
        object codec = type switch
        {
            _ when type == typeof(object) || type == typeof(Delegate) => new DynamicCodec<T>(),
            _ when type == typeof(string) => new StringCodec(),
            _ when type == typeof(TimeSpan) => new DurationCodec(),
            _ when type == typeof(Complex) || type == typeof(Complex64) => new ComplexCodec<T>(),
            _ when type == typeof(byte[]) => new BytesCodec(),
            _ when type == typeof(object[]) => new ListCodec<T, object?>(),
            _ when type == typeof(HashSet<object>) => new ListCodec<T, object?>(),
            _ when type == typeof(Stream<object>) => new StreamCodec<T, object?>(),
            _ when type == typeof(Dictionary<object, object>) => new MapCodec<T, object, object?>(),
            _ when type == typeof(EnumValue) => new EnumValueCodec(),
            _ when type == typeof(Record) => new RecordCodec(),
            _ when type == typeof(bool) || (DType.TryOf(type, out DType dtype) && dtype.IsInteger) =>
                new IntegerCodec<T>(),
            _ when DType.TryOf(type, out DType dtype) && dtype.IsFloat => new FloatCodec<T>(),
            _ when type.IsAssignableTo(typeof(NativeObject)) && !Streams.Is(type) => new ObjectCodec<T>(),
            _ => Reflected.Create<T>(),
        };

        // A wrapper may have defined one meanwhile.
        Interlocked.CompareExchange(ref s_current, (Codec<T>)codec, null);
        return s_current;
    }
}
