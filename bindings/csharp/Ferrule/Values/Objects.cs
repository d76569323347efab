using System.Collections.Concurrent;
using System.Reflection;
using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>Chooses the class that wraps a native object.</summary>
internal static unsafe class Objects
{
    private static readonly ConcurrentDictionary<string, GeneratedClass> ByKey = new();

    /// <summary>Makes a generated class stand for its native type where no class is asked for.</summary>
    public static void Register(Type type)
    {
        GeneratedClass generated = GeneratedClass.Of(type)
            ?? throw new ArgumentException($"{type} is not a generated class.", nameof(type));
        ByKey.TryAdd(generated.Key, generated);
    }

    /// <summary>An independent owner, of the same class and in no scope.</summary>
    public static NativeObject Retain(NativeObject source)
    {
        using Value owned = source.ToOwned();
        return (NativeObject)Converter.Of(source.GetType()).Read(owned, null)!;
    }

    /// <summary>Wraps an owned object, in the wanted class if that is the object's own.</summary>
    public static NativeObject Create(Value owned, Scope? scope, GeneratedClass? wanted = null)
    {
        uint type = Imports.ferrule_object_type(owned.Object);
        DType dtype = owned.Tag == Tag.Array ? Imports.ferrule_array_tensor(owned.Object)->DType : default;
        var reference = new Reference(owned, scope);
        if (type != 0)
        {
            string key = DeclaredType.Of(type).Key;
            if ((wanted?.Key == key ? wanted : ByKey.GetValueOrDefault(key)) is GeneratedClass generated)
            {
                return generated.Create(reference);
            }
        }

        return owned.Tag switch
        {
            Tag.Array => dtype.CreateArray(reference),
            Tag.Function => new PackedFunc(reference),
            Tag.Module when Builtins.Accepts("ferrule.plugin_of", owned) => new OnnxModel(reference),
            Tag.Module => new Module(reference),
            _ => new Instance(reference),
        };
    }
}

/// <summary>A class that is marked with <see cref="NativeTypeAttribute"/>.</summary>
internal sealed class GeneratedClass(string key, ConstructorInvoker constructor)
{
    public string Key { get; } = key;

    public static GeneratedClass? Of(Type type)
    {
        const BindingFlags Any = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;
        return type.GetCustomAttribute<NativeTypeAttribute>() is { } marker
            && type.GetConstructor(Any, [typeof(Reference)]) is { } found
            ? new GeneratedClass(marker.Key, ConstructorInvoker.Create(found))
            : null;
    }

    public NativeObject Create(Reference reference) => (NativeObject)constructor.Invoke(reference);
}

internal sealed class ObjectConverter(Type type) : Converter(type)
{
    private readonly GeneratedClass? _generated = GeneratedClass.Of(type);

    protected override object ReadSome(in Value value, Scope? scope)
    {
        if (value.Tag is not (Tag.Array or Tag.Function or Tag.Module or Tag.Instance))
        {
            throw Mismatch(value);
        }

        NativeObject result = Objects.Create(value.Retain(), scope, _generated);
        if (!Type.IsInstanceOfType(result))
        {
            result.Dispose();
            throw new InvalidCastException($"Expected {Type}, but got {result.GetType()}.");
        }

        return result;
    }

    protected override Value WriteSome(object value, int depth) => ((NativeObject)value).ToOwned();
}

/// <summary>A generated model class, which travels as its model.</summary>
internal sealed class ModelConverter(Type type) : Converter(type)
{
    private readonly ConstructorInvoker _constructor = ConstructorInvoker.Create(
        type.GetConstructor(BindingFlags.Instance | BindingFlags.NonPublic, [typeof(OnnxModel)])!);

    protected override object ReadSome(in Value value, Scope? scope) =>
        _constructor.Invoke(Converter<OnnxModel>.Read(value, scope));

    protected override Value WriteSome(object value, int depth) => ((TypedModel)value).Untyped.ToOwned();
}
