using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>The codec of a type that is known only at run time.</summary>
internal abstract class Untyped
{
    private static readonly TypeTable<Untyped> Known = new();

    public static void Add<T>() => Known.GetOrAdd(typeof(T), static _ => new Of<T>());

    /// <exception cref="ArgumentException">The type has no codec.</exception>
    public static Untyped For(Type type) =>
        Known.GetOrAdd(type, static type => Reflected.Make<Untyped>(typeof(Of<>), type));

    public abstract object? Read(in Value value, Scope? scope);

    public abstract Value Write(object? value, int depth);

    private sealed class Of<T> : Untyped
    {
        public Of() => _ = Codec<T>.Current;

        public override object? Read(in Value value, Scope? scope) => Codec<T>.Read(value, scope);

        public override Value Write(object? value, int depth) => Codec<T>.Write((T)value!, depth);
    }
}
