using System.Collections;
using Ferrule.Interop;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule;

/// <summary>Items that native code makes as they are asked for, by <c>foreach</c> or <c>await foreach</c>.</summary>
/// <remarks>
/// It can be enumerated once, and the end of that disposes it, early or not. The token of the call that
/// gave it stops it too.
/// </remarks>
public sealed class Stream<T> : NativeObject, IEnumerable<T>, IAsyncEnumerable<T>
{
    private readonly CancellationToken _token = Stop.Innermost;
    private int _begun;

    internal Stream(Reference reference)
        : base(reference, Tag.Stream)
    {
    }

    /// <summary>Makes each item on the calling thread.</summary>
    /// <exception cref="InvalidOperationException">The stream has been enumerated already.</exception>
    public IEnumerator<T> GetEnumerator()
    {
        Begin();
        return new Enumerator(this, default, null);
    }

    /// <summary>Makes each item on a worker of <see cref="Runtime.Scheduler"/>.</summary>
    /// <exception cref="InvalidOperationException">The stream has been enumerated already.</exception>
    public IAsyncEnumerator<T> GetAsyncEnumerator(CancellationToken cancellationToken = default)
    {
        Begin();
        CancellationTokenSource? both = _token.CanBeCanceled && cancellationToken.CanBeCanceled
            ? CancellationTokenSource.CreateLinkedTokenSource(cancellationToken, _token)
            : null;
        return new Enumerator(this, both?.Token ?? (_token.CanBeCanceled ? _token : cancellationToken), both);
    }

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    // From .NET 10 on, LINQ has these for both kinds of sequence, and the compiler could not choose.

    /// <summary>LINQ's <c>Select</c>, which pulls on the calling thread.</summary>
    public IEnumerable<TResult> Select<TResult>(Func<T, TResult> selector) => Enumerable.Select(this, selector);

    /// <summary>LINQ's <c>Where</c>, which pulls on the calling thread.</summary>
    public IEnumerable<T> Where(Func<T, bool> predicate) => Enumerable.Where(this, predicate);

    /// <summary>LINQ's <c>Take</c>, which pulls on the calling thread.</summary>
    public IEnumerable<T> Take(int count) => Enumerable.Take(this, count);

    /// <summary>LINQ's <c>Skip</c>, which pulls on the calling thread.</summary>
    public IEnumerable<T> Skip(int count) => Enumerable.Skip(this, count);

    /// <summary>Lets native code be the one enumeration, so that its release frees the source.</summary>
    internal Value HandOver()
    {
        Begin();
        using (this)
        {
            return ToOwned();
        }
    }

    /// <summary>Converts and releases a pull's list of one item or none.</summary>
    private static (bool Found, T Item) Unpack(Value owned)
    {
        using (owned)
        {
            return ListCodec<T[], T>.Block(owned) is [T number] ? (true, number)
                : owned.Items is [var item] ? (true, Codec<T>.Read(item, Scope.Current))
                : default;
        }
    }

    private void Begin()
    {
        if (Interlocked.Exchange(ref _begun, 1) != 0)
        {
            throw new InvalidOperationException("A stream can be enumerated only once. Call its function again.");
        }
    }

    private (bool Found, T Item) Pull()
    {
        Stop.Cancelled.ThrowIfCancellationRequested();
        using Stop? stop = Stop.Begin(_token);
        using Hazard hazard = Protect();
        return Unpack(Calls.Call(hazard.Pointer, default(ReadOnlySpan<Value>), 0));
    }

    private Task<(bool Found, T Item)> PullAsync(CancellationToken token)
    {
        using Value function = ToOwned();
        return AsyncCall<(bool, T)>.Start(function, [], 0, Unpack, token);
    }

    private sealed class Enumerator(Stream<T> stream, CancellationToken token, CancellationTokenSource? source)
        : IEnumerator<T>, IAsyncEnumerator<T>
    {
        public T Current { get; private set; } = default!;

        object? IEnumerator.Current => Current;

        public bool MoveNext() => Accept(stream.Pull());

        public async ValueTask<bool> MoveNextAsync() =>
            Accept(await stream.PullAsync(token).ConfigureAwait(false));

        public void Reset() => throw new NotSupportedException("A stream cannot go back.");

        public void Dispose()
        {
            stream.Dispose();
            source?.Dispose();
        }

        public ValueTask DisposeAsync()
        {
            Dispose();
            return default;
        }

        private bool Accept((bool Found, T Item) next)
        {
            Current = next.Item;
            return next.Found;
        }
    }
}
