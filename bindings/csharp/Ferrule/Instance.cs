using Ferrule.Interop;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule;

/// <summary>An object of a class that a module declares. Generated classes extend it.</summary>
/// <remarks>Its members are also the module's functions: <c>module.Call("Class.member", instance)</c>.</remarks>
public class Instance : NativeObject
{
    /// <summary>For generated classes: takes over a native instance.</summary>
    protected internal Instance(Reference reference)
        : base(reference, Tag.Instance)
    {
    }

    /// <summary>The key of the native class, or null for an opaque object.</summary>
    public string? TypeKey => DeclaredType.Of(this)?.Key;

    /// <summary>Makes an independent owner of the same native object.</summary>
    public Instance Retain() => (Instance)Objects.Retain(this);
}
