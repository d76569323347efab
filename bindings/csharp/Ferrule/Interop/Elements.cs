using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Ferrule.Native;

namespace Ferrule.Interop;

/// <summary>A span of any element type, which a call pins and passes as a view of rank 1.</summary>
public readonly unsafe ref struct Elements
{
    /// <summary>The most spans that one call takes.</summary>
    internal const int MostInCall = 6;

    private readonly ref byte _first;
    private readonly int _length;
    private readonly DType _dtype;

    private Elements(ref byte first, int length, DType dtype)
    {
        _first = ref first;
        _length = length;
        _dtype = dtype;
    }

    /// <summary>Describes a span. The wrapper's types see to it that a read-only one is not written.</summary>
    public static Elements Of<T>(ReadOnlySpan<T> span)
        where T : unmanaged =>
        new(ref Unsafe.As<T, byte>(ref MemoryMarshal.GetReference(span)), span.Length, DType.Of<T>());

    internal ref byte GetPinnableReference() => ref _first;

    /// <summary>The argument for this span, while it is pinned at that address and the room lasts.</summary>
    internal Argument Lend(byte* pinned, Vector* room)
    {
        room->Length = _length;
        room->Stride = 1;
        room->Tensor = new Tensor
        {
            Data = pinned,
            Device = Device.Cpu,
            Rank = 1,
            DType = _dtype,
            Shape = &room->Length,
            Strides = &room->Stride,
        };
        return new Argument(Tag.ArrayView, (long)&room->Tensor);
    }

    /// <summary>A tensor of rank 1, with what it points to.</summary>
    internal struct Vector
    {
        public Tensor Tensor;
        public long Length;
        public long Stride;
    }
}
