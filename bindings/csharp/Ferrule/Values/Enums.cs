using System.Runtime.CompilerServices;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>The members of an enum, as a wrapper or a library numbers them. Several may share a number.</summary>
internal sealed class Members(string key, (string Name, long Number)[] members, bool flags = false)
{
    // The narrowest first, since a member that is a union of others may have more bits on the other side.
    private readonly (string Name, long Number)[] _byBits =
        flags ? [.. members.OrderBy(each => long.PopCount(each.Number))] : [];

    private readonly ILookup<long, string> _names = members.ToLookup(each => each.Number, each => each.Name);
    private readonly Dictionary<string, long> _numbers = members.ToDictionary(each => each.Name, each => each.Number);

    public IReadOnlyList<(string Name, long Number)> All => members;

    /// <summary>A member's name, or those of a union of flags.</summary>
    public string? NameOf(long number) => _names[number].FirstOrDefault()
        ?? (flags && number != 0
            ? string.Join(
                '|', from each in members where each.Number != 0 && (each.Number & ~number) == 0 select each.Name)
            : null);

    /// <summary>The number that the other side has for the same name or names.</summary>
    public long Translate(long number, Members other, string otherSide)
    {
        if (flags)
        {
            return TranslateFlags(number, other, otherSide);
        }

        foreach (string name in _names[number])
        {
            if (other._numbers.TryGetValue(name, out long translated))
            {
                return translated;
            }
        }

        throw NameOf(number) is string missing
            ? Lacks(otherSide, missing)
            : new ArgumentException($"{number} is not a value of {key}.");
    }

    private ArgumentException Lacks(string otherSide, string name) =>
        new($"The {otherSide}'s {key} has no value '{name}'. Generate the wrapper again.");

    private long TranslateFlags(long union, Members other, string otherSide)
    {
        long rest = union;
        long translated = 0;
        string? lacking = null;
        foreach ((string name, long bits) in _byBits)
        {
            if ((bits & ~union) != 0 || (bits & rest) == 0)
            {
                continue;
            }

            if (other._numbers.TryGetValue(name, out long theirs))
            {
                translated |= theirs;
                rest &= ~bits;
            }
            else
            {
                lacking ??= name;
            }
        }

        return rest == 0 ? translated
            : lacking is null ? throw new ArgumentException($"{key} has no flags for the bits 0x{rest:X}.")
            : throw Lacks(otherSide, lacking);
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
