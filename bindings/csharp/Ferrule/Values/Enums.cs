using System.Runtime.CompilerServices;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>The members of an enum, as a wrapper or a library numbers them. Several may share a number.</summary>
internal sealed class Members(string key, (string Name, long Number)[] members)
{
    private readonly ILookup<long, string> _names = members.ToLookup(each => each.Number, each => each.Name);
    private readonly Dictionary<string, long> _numbers = members.ToDictionary(each => each.Name, each => each.Number);

    public IReadOnlyList<(string Name, long Number)> All => members;

    public string? NameOf(long number) => _names[number].FirstOrDefault();

    /// <summary>The number that the other side has for the same name.</summary>
    public long Translate(long number, Members other, string otherSide)
    {
        foreach (string name in _names[number])
        {
            if (other._numbers.TryGetValue(name, out long translated))
            {
                return translated;
            }
        }

        throw new ArgumentException(NameOf(number) is string missing
            ? $"The {otherSide}'s {key} has no value '{missing}'. Generate the wrapper again."
            : $"{number} is not a value of {key}.");
    }
}

/// <summary>A wrapper's enum, which crosses by its members' names, so that a library may renumber them.</summary>
internal sealed class Enumeration(Members own, Func<DeclaredType> find)
{
    private DeclaredType? _native;

    private DeclaredType Native => _native ??= find();

    public long ToNative(long number) => own.Translate(number, Native.Values, "library");

    /// <summary>Converts an enum value, perhaps another build's, or a number of the wrapper's own library.</summary>
    public long FromNative(in Value value) =>
        (value.Tag == Tag.Enum ? DeclaredType.Of(value.Extra) : Native).Values.Translate(value.Bits, own, "wrapper");
}

/// <summary>A generated enum, which lies over an int or a long.</summary>
internal sealed class EnumCodec<T>(Enumeration enumeration) : Codec<T>
{
    protected override T ReadSome(in Value value, Scope? scope)
    {
        long number = value.Tag is Tag.Enum or Tag.Int ? enumeration.FromNative(value) : throw Mismatch(value);
        int narrow = (int)number;
        return Unsafe.SizeOf<T>() == sizeof(int) ? Unsafe.As<int, T>(ref narrow) : Unsafe.As<long, T>(ref number);
    }

    protected override Value WriteSome(T value, int depth) => new(
        Tag.Int,
        enumeration.ToNative(
            Unsafe.SizeOf<T>() == sizeof(int) ? Unsafe.As<T, int>(ref value) : Unsafe.As<T, long>(ref value)));
}
