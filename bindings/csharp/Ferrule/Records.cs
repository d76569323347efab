using Ferrule.Values;

namespace Ferrule;

/// <summary>A value of a module's enum, as a call without generated types gives it.</summary>
public sealed record EnumValue
{
    internal EnumValue(DeclaredType declared, long value)
    {
        Declared = declared;
        Value = value;
    }

    /// <summary>The key of the enum.</summary>
    public string TypeKey => Declared.Key;

    /// <summary>The value's name, as the module spells it.</summary>
    public string Name => Declared.Values.NameOf(Value) ?? $"{Value}";

    /// <summary>The value's number.</summary>
    public long Value { get; }

    internal DeclaredType Declared { get; }

    /// <summary>The enum's name and the value's, such as <c>Border.mirror</c>.</summary>
    public override string ToString() => $"{Declared.Name}.{Name}";
}

/// <summary>A module's record, as a call without generated types gives it.</summary>
public sealed class Record : IEquatable<Record>
{
    internal Record(DeclaredType declared, object?[] fields)
    {
        Declared = declared;
        Fields = fields;
    }

    /// <summary>The key of the record's type.</summary>
    public string TypeKey => Declared.Key;

    /// <summary>The names of the fields, in order.</summary>
    public IReadOnlyList<string> FieldNames => Array.AsReadOnly(Declared.FieldNames);

    internal DeclaredType Declared { get; }

    internal object?[] Fields { get; }

    /// <summary>A field, by the module's name for it.</summary>
    /// <exception cref="KeyNotFoundException">The record has no such field.</exception>
    public object? this[string field] => Array.IndexOf(Declared.FieldNames, field) is >= 0 and int index
        ? Fields[index]
        : throw new KeyNotFoundException(
            $"{Declared.Name} has no field '{field}', only: {string.Join(", ", Declared.FieldNames)}.");

    /// <summary>Whether the other record has the same type and equal fields.</summary>
    public bool Equals(Record? other) => Declared == other?.Declared && Fields.SequenceEqual(other.Fields);

    /// <inheritdoc/>
    public override bool Equals(object? obj) => Equals(obj as Record);

    /// <inheritdoc/>
    public override int GetHashCode() => Fields.Aggregate(Declared.GetHashCode(), HashCode.Combine);

    /// <summary>The record as a C# record would print.</summary>
    public override string ToString()
    {
        IEnumerable<string> fields = Declared.FieldNames.Zip(Fields, (name, value) => $"{name} = {value}");
        return $"{Declared.Name} {{ {string.Join(", ", fields)} }}";
    }
}
