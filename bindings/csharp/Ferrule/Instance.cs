using Ferrule.Interop;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule;

/// <summary>An object of a class that a module declares. Generated classes extend it.</summary>
public class Instance : NativeObject
{
    /// <summary>For generated classes: takes over a native instance.</summary>
    protected internal Instance(Reference reference)
        : base(reference, Tag.Instance)
    {
    }

    /// <summary>The key of the native class, or null for an opaque object.</summary>
    public string? TypeKey => DeclaredType.Of(this)?.Key;

    /// <summary>Calls a method by name. A property reads with no argument and writes with one.</summary>
    public object? Call(string member, params object?[]? args) => Call<object?>(member, args);

    /// <summary>Calls a method or property by name, and converts its result.</summary>
    public T Call<T>(string member, params object?[]? args) => DeclaredType.Call<T>(this, member, args);

    /// <summary>Makes an independent owner of the same native object.</summary>
    public Instance Retain() => (Instance)Objects.Retain(this);
}
