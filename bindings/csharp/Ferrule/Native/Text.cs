using System.Buffers;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.Unicode;

namespace Ferrule.Native;

/// <summary>Strings to and from UTF-8. What cannot be encoded is an error, not a '?'.</summary>
internal static unsafe class Text
{
    private static readonly UTF8Encoding Strict = new(false, throwOnInvalidBytes: true);

    public static string Decode(ReadOnlySpan<byte> bytes) => Strict.GetString(bytes);

    /// <summary>Makes a string view in stack space. Gives its size, or -1 if it is too long or not valid.</summary>
    public static int Lend(string text, Span<byte> space, Value* value)
    {
        if (text.Length > space.Length
            || Utf8.FromUtf16(text, space, out _, out int size, replaceInvalidSequences: false) != OperationStatus.Done)
        {
            return -1;
        }

        *value = new Value(Tag.StringView, (long)Unsafe.AsPointer(ref MemoryMarshal.GetReference(space)), (uint)size);
        return size;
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
