using System.Buffers;
using System.Text;

namespace Ferrule.Native;

/// <summary>Strings to and from UTF-8. What cannot be encoded is an error, not a '?'.</summary>
internal static unsafe class Text
{
    private static readonly UTF8Encoding Strict = new(false, throwOnInvalidBytes: true);

    public static string Decode(ReadOnlySpan<byte> bytes) => Strict.GetString(bytes);

    public static bool TryEncode(string text, Span<byte> buffer, out int size)
    {
        size = 0;
        return text.Length <= buffer.Length && Strict.TryGetBytes(text, buffer, out size);
    }

    /// <summary>An owned string value.</summary>
    public static Value Create(string text)
    {
        byte[] buffer = ArrayPool<byte>.Shared.Rent(Strict.GetByteCount(text));
        try
        {
            fixed (byte* data = buffer)
            {
                Value result;
                nuint size = (nuint)Strict.GetBytes(text, buffer);
                return Errors.Check(Imports.ferrule_string_create(data, size, &result), &result);
            }
        }
        finally
        {
            ArrayPool<byte>.Shared.Return(buffer);
        }
    }

    /// <summary>A name or path as a C string, which a NUL inside it would cut short.</summary>
    public static byte[] Terminated(string text, string parameter)
    {
        ArgumentNullException.ThrowIfNull(text, parameter);
        return text.Contains('\0')
            ? throw new ArgumentException("The text must not hold a NUL character.", parameter)
            : Strict.GetBytes(text + '\0');
    }
}
