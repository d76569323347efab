using System.Buffers;
using System.Runtime.CompilerServices;
using Ferrule.Native;

namespace Ferrule;

/// <summary>
/// An array's elements as a span. The memory stays valid until the lease is disposed, even if the
/// array is closed first. A span must not be used after that.
/// </summary>
public sealed class Lease<T> : IMemoryOwner<T>
{
    private readonly LeasedMemory<T> _memory;

    internal Lease(LeasedMemory<T> memory) => _memory = memory;

    /// <summary>The elements in row-major order.</summary>
    public Span<T> Span => _memory.GetSpan();

    /// <summary>The elements, for asynchronous code. Using it after the lease ends throws.</summary>
    public Memory<T> Memory => _memory.Memory;

    /// <summary>Ends the lease. The collector never does, since it cannot see a span.</summary>
    public void Dispose() => ((IDisposable)_memory).Dispose();
}

/// <summary>As <see cref="Lease{T}"/>, for reading.</summary>
public sealed class ReadOnlyLease<T> : IDisposable
{
    private readonly LeasedMemory<T> _memory;

    internal ReadOnlyLease(LeasedMemory<T> memory) => _memory = memory;

    /// <inheritdoc cref="Lease{T}.Span"/>
    public ReadOnlySpan<T> Span => _memory.GetSpan();

    /// <inheritdoc cref="Lease{T}.Memory"/>
    public ReadOnlyMemory<T> Memory => _memory.Memory;

    /// <inheritdoc cref="Lease{T}.Dispose"/>
    public void Dispose() => ((IDisposable)_memory).Dispose();
}

/// <summary>Holds a native array until its lease and every pin of it have ended.</summary>
internal sealed unsafe class LeasedMemory<T> : MemoryManager<T>
{
    private readonly object _gate = new();
    private readonly nint _array;
    private readonly byte* _data;
    private readonly int _length;
    private volatile bool _ended;
    private int _pins;

    public LeasedMemory(nint array, byte* data, int length)
    {
        Imports.ferrule_object_retain(array);
        _array = array;
        _data = data;
        _length = length;
    }

    public override Span<T> GetSpan()
    {
        ObjectDisposedException.ThrowIf(_ended, typeof(Lease<T>));
        return new Span<T>(_data, _length);
    }

    public override MemoryHandle Pin(int elementIndex = 0)
    {
        ArgumentOutOfRangeException.ThrowIfGreaterThan((uint)elementIndex, (uint)_length);
        lock (_gate)
        {
            ObjectDisposedException.ThrowIf(_ended, typeof(Lease<T>));
            Imports.ferrule_object_retain(_array);
            _pins++;
        }

        return new MemoryHandle(_data + ((long)elementIndex * Unsafe.SizeOf<T>()), pinnable: this);
    }

    public override void Unpin()
    {
        lock (_gate)
        {
            // A MemoryHandle is a struct, so two copies of it may both be disposed.
            if (_pins == 0)
            {
                return;
            }

            _pins--;
        }

        Imports.ferrule_object_release(_array);
    }

    protected override void Dispose(bool disposing)
    {
        lock (_gate)
        {
            if (_ended)
            {
                return;
            }

            _ended = true;
        }

        Imports.ferrule_object_release(_array);
    }
}
