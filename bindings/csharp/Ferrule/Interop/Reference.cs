using Ferrule.Native;

namespace Ferrule.Interop;

/// <summary>A native object on its way to the constructor of the class that will own it.</summary>
public readonly struct Reference
{
    /// <summary>Takes over an owned object. An array joins the scope, if there is one.</summary>
    internal Reference(Value owned, Scope? scope)
    {
        if (owned.Tag < Tag.String)
        {
            throw new InvalidCastException($"Expected an object, but got {owned.Tag}.");
        }

        Tag = owned.Tag;
        Handle = new Handle(owned.Object);
        if (Tag == Tag.Array)
        {
            scope?.Adopt(Handle);
        }

        Pressure.Update();
    }

    internal Tag Tag { get; }

    internal Handle Handle { get; }
}

/// <summary>Marks a generated type with the key of its native type.</summary>
/// <param name="key">The key in the module's signature; a variant has none, and gives its kind.</param>
/// <remarks>
/// A record's constructor takes its fields in order, and it has a property of the same name for
/// each. A class has a constructor, which may be private, that takes a <see cref="Reference"/>.
/// </remarks>
[AttributeUsage(AttributeTargets.Class, Inherited = false)]
public sealed class NativeTypeAttribute(string key) : Attribute
{
    /// <summary>The key in the module's signature.</summary>
    public string Key { get; } = key;

    /// <summary>For any but a record: the class whose static constructor defines it.</summary>
    public Type? Table { get; set; }
}
