using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

internal static class Streams
{
    public static bool Is(Type type) => type.IsGenericType && type.GetGenericTypeDefinition() == typeof(Stream<>);
}

/// <summary>A native stream as a sequence, and any sequence as a stream that native code pulls.</summary>
internal sealed class StreamCodec<TItems, T> : Codec<TItems>
{
    protected override TItems ReadSome(in Value value, Scope? scope) =>
        value.Tag == Tag.Stream && typeof(TItems).IsAssignableFrom(typeof(Stream<T>))
            ? (TItems)(object)new Stream<T>(new Reference(value.Retain(), null))
            : value.Tag is Tag.List or Tag.Tuple or Tag.Set && typeof(TItems) == typeof(IEnumerable<T>)
            ? (TItems)(object)ListCodec<T[], T>.ReadItems(value, scope)
            : throw Mismatch(value);

    protected override Value WriteSome(TItems value, int depth) => value switch
    {
        Stream<T> native => native.HandOver(),
        IEnumerable<T> items => Export(items),
        _ => Export(((IAsyncEnumerable<T>)value!).ToBlockingEnumerable()),
    };

    private static Value Export(IEnumerable<T> items) => new(Tag.Stream, new Source(items).Export().Bits);

    /// <summary>Begins to enumerate at the first pull, and ends that at the last or when it is released.</summary>
    private sealed class Source(IEnumerable<T> items) : Callback(null), IReleased
    {
        private IEnumerator<T>? _enumerator;
        private bool _ended;

        public void Release()
        {
            _ended = true;
            Interlocked.Exchange(ref _enumerator, null)?.Dispose();
        }

        protected override Value Call(ReadOnlySpan<Value> args)
        {
            using var next = new OwnedItems(0, 1);
            if (!_ended && (_enumerator ??= items.GetEnumerator()).MoveNext())
            {
                next.Add(Codec<T>.Write(_enumerator.Current, 1));
            }
            else
            {
                Release();
            }

            return next.Finish(Tag.List);
        }
    }
}
