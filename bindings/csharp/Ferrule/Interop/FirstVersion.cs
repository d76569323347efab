using System.Globalization;
using System.Reflection;
using System.Text.Json;
using Ferrule.Values;

namespace Ferrule.Interop;

/// <summary>Lets a wrapper of version 1, which passes enums by number, survive their being renumbered.</summary>
/// <remarks>
/// Such a wrapper says nothing of its enums. They lie in the namespace of the class that holds its
/// library, and their names differ from the native ones only in case, in underscores and by a prefix.
/// </remarks>
internal static class FirstVersion
{
    public static void MendEnums(Library library, Assembly assembly, Module module, List<Function> functions)
    {
        Type[] enums = functions.Count == 0 ? [] : EnumsOf(library, assembly);
        if (enums.Length == 0)
        {
            return;
        }

        using JsonDocument signature = module.ParseSignature();
        var mended = new Dictionary<string, Enumeration>();
        foreach (JsonElement entry in signature.RootElement.GetProperty("types").EnumerateArray())
        {
            string key = Text(entry, "key");
            if (Text(entry, "kind") == "enum"
                && Array.Find(enums, each => Fold(each.Name) == Fold(Text(entry, "name"), "type")) is Type type
                && Mend(type, DeclaredType.Of(module.TypeId(key))) is Enumeration enumeration)
            {
                mended[key] = enumeration;
            }
        }

        Dictionary<string, JsonElement> parameters = signature.RootElement.GetProperty("functions").EnumerateArray()
            .DistinctBy(each => Text(each, "prototype"))
            .ToDictionary(each => Text(each, "prototype"), each => each.GetProperty("params"));
        foreach (Function function in functions.Where(each => each.Prototype is not null))
        {
            Enumeration?[] found = [.. parameters[function.Prototype!].EnumerateArray().Select(MendedFor)];
            function.Renumbered = found.Any(each => each is not null) ? found : null;
        }

        Enumeration? MendedFor(JsonElement parameter) =>
            parameter.GetProperty("type") is { ValueKind: JsonValueKind.Object } type && Text(type, "kind") == "named"
                ? mended.GetValueOrDefault(Text(type, "key"))
                : null;
    }

    private static Type[] EnumsOf(Library library, Assembly assembly)
    {
        Type[] types;
        try
        {
            types = assembly.GetTypes();
        }
        catch (ReflectionTypeLoadException partly)
        {
            // The wrapper may be part of an application, some of whose types need what is not installed.
            types = [.. partly.Types.OfType<Type>()];
        }

        Type? table = Array.Find(types, type => type.Name.StartsWith('_')
            && type.GetField("_library", BindingFlags.NonPublic | BindingFlags.Static) is { } field
            && field.FieldType == typeof(Library)
            && field.GetValue(null) == library);
        return table is null
            ? []
            : Array.FindAll(types, type => type.IsEnum && !type.IsNested && type.Namespace == table.Namespace);
    }

    /// <summary>Gives an enum a codec that goes by name, unless the library still agrees with it.</summary>
    private static Enumeration? Mend(Type type, DeclaredType native)
    {
        ILookup<string, (string Name, long Number)> byName =
            native.Values.All.ToLookup(each => Fold(each.Name, "value"));
        var members = new List<(string Name, long Number)>();
        bool agrees = true;
        foreach (FieldInfo field in type.GetFields(BindingFlags.Public | BindingFlags.Static))
        {
            long number = Convert.ToInt64(field.GetRawConstantValue(), CultureInfo.InvariantCulture);
            (string Name, long Number)[] alike = [.. byName[Fold(field.Name)]];
            string? same = Array.Find(alike, each => each.Number == number).Name;
            agrees &= same is not null;

            // A name that no native one can have makes a member that is gone, or in doubt, an error.
            members.Add((same ?? (alike is [var only] ? only.Name : $"{type.Name}.{field.Name}"), number));
        }

        if (agrees)
        {
            return null;
        }

        var own = new Members(native.Key, [.. members.DistinctBy(each => each.Name)]);
        var enumeration = new Enumeration(own, () => native);
        typeof(FirstVersion).GetMethod(nameof(Define), BindingFlags.NonPublic | BindingFlags.Static)!
            .MakeGenericMethod(type)
            .Invoke(null, [enumeration]);
        return enumeration;
    }

    private static void Define<T>(Enumeration enumeration) => Codec<T>.Define(new EnumCodec<T>(enumeration));

    /// <summary>A name's letters and digits. One that starts with no letter was given the prefix.</summary>
    private static string Fold(string name, string prefix = "")
    {
        string folded = string.Concat(name.Where(char.IsLetterOrDigit)).ToLowerInvariant();
        return folded is [char first, ..] && char.IsLetter(first) ? folded : prefix + folded;
    }

    private static string Text(JsonElement entry, string property) => entry.GetProperty(property).GetString()!;
}
