using System.Runtime.CompilerServices;
using Ferrule.Interop;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule;

/// <summary>An object of a class that a module declares. Generated classes extend it.</summary>
/// <remarks>Its members are also the module's functions: <c>module.Call("Class.member", instance)</c>.</remarks>
public unsafe class Instance : NativeObject
{
    // Kept so that closing does not change it. It is 0 until it is asked for.
    private int _hash;

    /// <summary>For generated classes: takes over a native instance.</summary>
    protected internal Instance(Reference reference)
        : base(reference, Tag.Instance)
    {
    }

    /// <summary>Subclasses a module's class without a wrapper, by <see cref="OverridesAttribute"/>.</summary>
    /// <param name="module">The module that defines the class.</param>
    /// <param name="className">The class, whose constructor is called.</param>
    /// <param name="args">The constructor's arguments.</param>
    /// <exception cref="ArgumentException">The class has no trampoline, or the overrides do not fit it.</exception>
    protected Instance(Module module, string className, params object?[]? args)
        : base(Construct(module, className, args), Tag.Instance) => HostClass.Attach(this, Reflected.Overrides);

    /// <summary>The key of the native class, or null for an opaque object.</summary>
    public string? TypeKey => DeclaredType.Of(this)?.Key;

    /// <summary>The native side of this object's class, if that is a program's own subclass.</summary>
    internal Instance? Subclass { get; set; }

    /// <summary>Makes an independent owner of the same native object.</summary>
    /// <remarks>For a subclass's object, that is a wrapper of the module's class.</remarks>
    public Instance Retain() => (Instance)Objects.Retain(this);

    /// <summary>The class's <c>__eq__</c>, or else whether both hold one object.</summary>
    /// <remarks>A closed wrapper equals only itself.</remarks>
    public override bool Equals(object? obj)
    {
        if (ReferenceEquals(this, obj))
        {
            return true;
        }

        if (obj is not Instance other || Identify() is not { } mine || other.Identify() is not { } theirs)
        {
            return false;
        }

        return Protocols.Of(mine.Type).Equal is (PackedFunc equal, string key)
            ? theirs.Type != 0 && DeclaredType.Of(theirs.Type).IsA(key) && equal.Call<bool>(this, other)
            : mine == theirs;
    }

    /// <summary>The class's <c>__hash__</c>, or else a code that agrees with <see cref="Equals"/>.</summary>
    public override int GetHashCode()
    {
        if (Identify() is { } mine)
        {
            Protocols protocols = Protocols.Of(mine.Type);
            _hash = protocols.Hash?.Call(this)!.GetHashCode()
                ?? protocols.Equal?.Key.GetHashCode()
                ?? mine.GetHashCode();
        }
        else if (_hash == 0)
        {
            _hash = RuntimeHelpers.GetHashCode(this);
        }

        return _hash;
    }

    /// <summary>The class's <c>__str__</c> or <c>__repr__</c>, or else the name of this .NET type.</summary>
    public override string ToString() =>
        Identify() is { } mine && Protocols.Of(mine.Type).Text is { } text ? text.Call<string>(this) : $"{GetType()}";

    /// <summary>A reference to a subclass's object keeps this side of it from the collector too.</summary>
    internal override Value ToOwned()
    {
        if (Subclass is null)
        {
            return base.ToOwned();
        }

        using Hazard hazard = Protect();
        Value held = Builtins.Apply("ferrule.hold", [Borrowed]);
        GC.KeepAlive(this);
        return held;
    }

    private static Reference Construct(Module module, string className, object?[]? args)
    {
        ArgumentNullException.ThrowIfNull(module);
        using PackedFunc constructor = module.Function(className);
        return constructor.InvokeAny(args, static owned => new Reference(owned, null));
    }

    /// <summary>What is equal for all the wrappers of one object, or null once this one is closed.</summary>
    private (uint Type, nint Data)? Identify()
    {
        Hazards* hazards = Hazards.Current;
        int mark = hazards->Depth;
        (uint, nint)? identity = null;
        if (Handle.TryProtect(hazards, mark))
        {
            uint type = Imports.ferrule_object_type(Handle.Pointer);
            nint data = Imports.ferrule_instance_data(Handle.Pointer, type);
            identity = (type, data != 0 ? data : Handle.Pointer);
        }

        hazards->PopTo(mark);
        return identity;
    }
}

/// <summary>Marks an override in a class that extends <see cref="Instance"/> itself, with no wrapper.</summary>
/// <param name="method">The virtual method's name without its class, or one overload's prototype.</param>
[AttributeUsage(AttributeTargets.Method)]
public sealed class OverridesAttribute(string method) : Attribute
{
    internal string Method => method;
}
