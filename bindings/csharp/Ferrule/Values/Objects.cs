using System.Collections.Concurrent;
using System.Diagnostics;
using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>Chooses the class that wraps a native object.</summary>
internal static unsafe class Objects
{
    private static readonly ConcurrentDictionary<Type, GeneratedClass?> ByClass = new();
    private static readonly ConcurrentDictionary<string, GeneratedClass> ByKey = new();

    // Two packages may have one key, so those that have loaded are told apart by their native types.
    private static readonly ConcurrentDictionary<uint, GeneratedClass> ByNativeType = new();

    /// <summary>Makes a generated class stand for its key where no class is asked for.</summary>
    public static void Register(Type type, GeneratedClass generated)
    {
        ByClass[type] = generated;
        ByKey.TryAdd(generated.Key, generated);
    }

    public static void Bind(uint nativeType, GeneratedClass generated) => ByNativeType.TryAdd(nativeType, generated);

    /// <summary>Null for one of the runtime's own classes.</summary>
    public static GeneratedClass? Generated(Type type) =>
        type.Assembly == typeof(Objects).Assembly ? null : ByClass.GetOrAdd(type, Reflected.Class);

    /// <summary>An independent owner, of the same class and in no scope.</summary>
    public static NativeObject Retain(NativeObject source) =>
        Create(source.ToOwned(), null, Generated(source.GetType()));

    /// <summary>Wraps an owned object, in the wanted class if that is the object's own.</summary>
    public static NativeObject Create(Value owned, Scope? scope, GeneratedClass? wanted = null)
    {
        uint type = Imports.ferrule_object_type(owned.Object);
        DType dtype = owned.Tag == Tag.Array ? Imports.ferrule_array_tensor(owned.Object)->DType : default;
        var reference = new Reference(owned, scope);
        if (type != 0)
        {
            string key = DeclaredType.Of(type).Key;
            GeneratedClass? generated =
                wanted?.Key == key ? wanted : ByNativeType.GetValueOrDefault(type) ?? ByKey.GetValueOrDefault(key);
            if (generated is not null)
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
            Tag.Instance => new Instance(reference),
            _ => throw new UnreachableException($"A native {owned.Tag} has no wrapper."),
        };
    }
}

/// <summary>A wrapper's class, and the key of its native type.</summary>
internal sealed record GeneratedClass(string Key, Func<Reference, NativeObject> Create);

internal sealed class ObjectCodec<T> : Codec<T>
{
    private readonly GeneratedClass? _generated = Objects.Generated(typeof(T));

    protected override T ReadSome(in Value value, Scope? scope)
    {
        if (value.Tag is not (Tag.Array or Tag.Function or Tag.Module or Tag.Instance))
        {
            throw Mismatch(value);
        }

        NativeObject result = Objects.Create(value.Retain(), scope, _generated);
        if (result is not T wanted)
        {
            result.Dispose();
            throw new InvalidCastException($"Expected {typeof(T)}, but got {result.GetType()}.");
        }

        return wanted;
    }

    protected override Value WriteSome(T value, int depth) => ((NativeObject)(object)value!).ToOwned();
}
