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

    // The dtype above the length, so that the whole travels in two registers. It is 0 for no span.
    private readonly long _form;

    private Elements(ref byte first, int length, DType dtype)
    {
        _first = ref first;
        _form = ((long)Unsafe.BitCast<DType, uint>(dtype) << 32) | (uint)length;
    }

    /// <summary>Describes a span. The wrapper's types see to it that a read-only one is not written.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Elements Of<T>(ReadOnlySpan<T> span)
        where T : unmanaged =>
        new(ref Unsafe.As<T, byte>(ref MemoryMarshal.GetReference(span)), span.Length, DType.Of<T>());

    internal ref byte GetPinnableReference() => ref _first;

    /// <summary>Describes this span, if it is one, as pinned at that address. Gives how many it described.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    internal int Describe(byte* pinned, Vector* room)
    {
        if (_form == 0)
        {
            return 0;
        }

        room->Length = (int)_form;
        room->Stride = 1;
        room->Tensor.Data = pinned;
        room->Tensor.Device = Device.Cpu;
        room->Tensor.Rank = 1;
        *(uint*)&room->Tensor.DType = (uint)(_form >> 32);
        room->Tensor.Shape = &room->Length;
        room->Tensor.Strides = &room->Stride;
        room->Tensor.ByteOffset = 0;
        return 1;
    }

    /// <summary>Room for all of a call's spans.</summary>
    [InlineArray(MostInCall)]
    internal struct Vectors
    {
        private Vector _first;
    }

    /// <summary>A tensor of rank 1, with what it points to.</summary>
    internal struct Vector
    {
        public Tensor Tensor;
        public long Length;
        public long Stride;
    }
}
