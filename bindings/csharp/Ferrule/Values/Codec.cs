using System.Collections.Concurrent;
using System.Reflection;
using System.Runtime.CompilerServices;
using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>
/// Converts one .NET type to and from native values. Generated calls, dynamic calls and callbacks
/// all come here. Null is none for every type; whether that is allowed is a native check.
/// </summary>
internal abstract class Converter(Type type)
{
    private static readonly ConcurrentDictionary<Type, Converter> Known = new();

    protected Type Type { get; } = type;

    public static Converter Of(Type type) => Known.GetOrAdd(type, Create);

    /// <summary>Converts a borrowed value. The arrays in it join the scope.</summary>
    public object? Read(in Value value, Scope? scope) =>
        value.Tag == Tag.None && (!Type.IsValueType || Nullable.GetUnderlyingType(Type) is not null)
            ? null
            : ReadSome(value, scope);

    /// <summary>Makes an owned value, which lies inside depth lists and maps.</summary>
    public Value Write(object? value, int depth) => value is null ? default : WriteSome(value, depth);

    protected abstract object ReadSome(in Value value, Scope? scope);

    protected abstract Value WriteSome(object value, int depth);

    protected InvalidCastException Mismatch(in Value value) =>
        new($"Expected {Type}, but got a native {value.Tag.ToString().ToLowerInvariant()}.");

    private static Converter Create(Type type) => type switch
    {
        _ when type == typeof(object) || type == typeof(Delegate) => new DynamicConverter(),
        _ when type == typeof(bool) => new BoolConverter(),
        _ when type == typeof(string) => new StringConverter(),
        _ when type == typeof(byte[]) => new BytesConverter(),
        _ when type == typeof(EnumValue) || type == typeof(Record) => new DeclaredConverter(type),
        _ when Nullable.GetUnderlyingType(type) is Type item => new NullableConverter(type, Of(item)),
        _ when type.IsEnum => new EnumConverter(type),
        _ when DType.TryOf(type, out DType dtype) && dtype.IsInteger => Make(typeof(IntegerConverter<>), [type]),
        _ when DType.TryOf(type, out DType dtype) && dtype.IsFloat => new FloatConverter(type),
        _ when type.IsAssignableTo(typeof(NativeObject)) => new ObjectConverter(type),
        _ when type.IsSubclassOf(typeof(TypedModel)) => new ModelConverter(type),
        _ when type.IsSubclassOf(typeof(MulticastDelegate)) => new DelegateConverter(type),
        _ when type.IsValueType && type.IsAssignableTo(typeof(ITuple)) => new TupleConverter(type),
        _ when type.GetCustomAttribute<NativeTypeAttribute>() is not null => new RecordConverter(type),
        _ when Implemented(type, typeof(IReadOnlyDictionary<,>), typeof(IDictionary<,>)) is Type[] types =>
            Make(typeof(MapConverter<,>), types, type),
        _ when Implemented(type, typeof(IReadOnlyCollection<>), typeof(ICollection<>)) is Type[] types =>
            Make(typeof(ListConverter<>), types, type),
        _ => throw new ArgumentException(
            $"{type} cannot be passed to or from a native function."
            + (type.IsArray ? " Use NDArray.Wrap or NDArray.From." : "")),
    };

    private static Converter Make(Type generic, Type[] types, params object[] args) =>
        (Converter)Activator.CreateInstance(generic.MakeGenericType(types), args)!;

    /// <summary>The type arguments with which a type is, or implements, one of these interfaces.</summary>
    private static Type[]? Implemented(Type type, params Type[] interfaces) =>
        type.GetInterfaces()
            .Prepend(type)
            .FirstOrDefault(each => each.IsGenericType && interfaces.Contains(each.GetGenericTypeDefinition()))
            ?.GetGenericArguments();
}

/// <summary>The converter of T, with shortcuts that box no scalar.</summary>
internal static unsafe class Converter<T>
{
    private static Converter? s_instance;

    // Not a static initializer, which would wrap the error for an unsupported type.
    public static Converter Instance => s_instance ??= Converter.Of(typeof(T));

    public static T Read(in Value value, Scope? scope) =>
        value.TryToScalar(out T scalar) ? scalar : (T)Instance.Read(value, scope)!;

    public static Value Write(T value, int depth) =>
        Value.TryFromScalar(value, out Value scalar) ? scalar : Instance.Write(value, depth);

    /// <summary>Converts a result and releases it.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static T Take(Value owned) => owned.TryToScalar(out T scalar) ? scalar : TakeBoxed(owned);

    /// <summary>Converts and releases what a native function left in its result slot, or throws its error.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static T Take(int status, Value* result) =>
        result->TryToScalar(out T scalar) || (default(T) is null && result->Tag == Tag.None)
            ? scalar
            : CheckAndTake(status, result);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static T CheckAndTake(int status, Value* result) => TakeBoxed(Errors.Check(status, result));

    private static T TakeBoxed(Value owned)
    {
        using (owned)
        {
            return (T)Instance.Read(owned, Scope.Current)!;
        }
    }
}
