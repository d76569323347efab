using System.Diagnostics;
using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>Chooses the class that wraps a native object.</summary>
internal static unsafe class Objects
{
    private static readonly TypeTable<GeneratedClass?> ByClass = new();

    public static void Register(GeneratedClass generated) => ByClass.Set(generated.Type, generated);

    /// <summary>The nearest generated class that a type is or extends, or null.</summary>
    public static GeneratedClass? Generated(Type? type) =>
        type is null || type.Assembly == typeof(Objects).Assembly || type == typeof(object)
            ? null
            : ByClass.GetOrAdd(type, static type =>
                type.IsDefined(typeof(NativeTypeAttribute), false) ? Reflected.Class(type) : Generated(type.BaseType));

    /// <summary>An independent owner, of the same generated class and in no scope.</summary>
    public static NativeObject Retain(NativeObject source) =>
        Create(source.ToOwned(), null, Generated(source.GetType()));

    /// <summary>A subclass's own object, unless that is closed. Else a new wrapper for a borrowed object.</summary>
    public static NativeObject Receive(in Value value, Scope? scope, GeneratedClass? wanted = null) =>
        value.Tag == Tag.Instance && Contexts.Find(value.Object) is Instance { IsClosed: false } own
            ? own
            : Create(value.Retain(), scope, wanted);

    /// <summary>Wraps an owned object, in the most derived class that is known and passes for the wanted one.</summary>
    public static NativeObject Create(Value owned, Scope? scope, GeneratedClass? wanted = null)
    {
        uint type = Imports.ferrule_object_type(owned.Object);
        DType dtype = owned.Tag == Tag.Array ? Imports.ferrule_array_tensor(owned.Object)->DType : default;
        var reference = new Reference(owned, scope);
        if (type != 0 && Choose(DeclaredType.Of(type), wanted) is { } generated)
        {
            return generated.Create(reference);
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

    private static GeneratedClass? Choose(DeclaredType type, GeneratedClass? wanted) =>
        wanted?.Key == type.Key ? wanted
        : wanted is not null && type.IsA(wanted.Key) ? Derived(type, wanted)
        : Classes<GeneratedClass>.For(type).FirstOrDefault();

    private static GeneratedClass Derived(DeclaredType type, GeneratedClass wanted) =>
        Classes<GeneratedClass>.For(type).FirstOrDefault(each => each.Type.IsAssignableTo(wanted.Type), wanted);
}

internal sealed class ObjectCodec<T> : Codec<T>
{
    private readonly GeneratedClass? _generated = Objects.Generated(typeof(T));

    protected override T ReadSome(in Value value, Scope? scope)
    {
        if (value.Tag is not (Tag.Array or Tag.Function or Tag.Module or Tag.Instance))
        {
            throw Mismatch(value);
        }

        NativeObject result = Objects.Receive(value, scope, _generated);
        if (result is not T wanted)
        {
            if (result is not Instance { Subclass: not null })
            {
                result.Dispose();
            }

            throw new InvalidCastException($"Expected {typeof(T)}, but got {result.GetType()}.");
        }

        return wanted;
    }

    protected override Value WriteSome(T value, int depth) => ((NativeObject)(object)value!).ToOwned();
}
