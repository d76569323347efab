using System.Runtime.CompilerServices;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule.Interop;

/// <summary>One function of a <see cref="Library"/>, as a generated wrapper calls it.</summary>
public sealed unsafe class Function
{
    /// <summary>The most arguments that have an overload of their own.</summary>
    private const int InlineCount = 6;

    private readonly Library _library;
    private readonly string _name;
    private readonly string[] _prototypes;

    // Never released, like the library that it comes from, so that a call need not protect it.
    private volatile nint _pointer;
    private FunctionInfo _info;

    // Whether it is bound, and takes its arguments as they are.
    private volatile bool _ready;

    // Whether it is ready, and so short that an exit need not wait for it.
    private volatile bool _readyAndQuick;

    internal Function(Library library, string name, string[] prototypes)
    {
        _library = library;
        _name = name;
        _prototypes = prototypes;
    }

    internal string Name => _name;

    internal IReadOnlyList<string> Prototypes => _prototypes;

    /// <summary>For a virtual method: the twin that runs the class's own code.</summary>
    internal Function? Base { get; set; }

    internal string? Prototype => _prototypes.FirstOrDefault();

    /// <summary>For a wrapper of version 1: the enum, if any, whose numbers each argument must be moved to.</summary>
    internal Enumeration?[]? Renumbered { get; set; }

    /// <summary>For a virtual method: what to call. .NET has chosen already for a subclass's object.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public Function For(Instance self) => self.Subclass is null ? this : Base!;

    /// <summary>Calls, and converts the result. For a function without one, T is object.</summary>
    public T Call<T>(ReadOnlySpan<Argument> args) => Codec<T>.Take(Invoke(args));

    /// <inheritdoc cref="Call{T}(ReadOnlySpan{Argument})"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public T Call<T>() => CallInline<T>(0, default, default, default, default, default, default);

    /// <inheritdoc cref="Call{T}(ReadOnlySpan{Argument})"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public T Call<T>(Argument a) => CallInline<T>(1, a, default, default, default, default, default);

    /// <inheritdoc cref="Call{T}(ReadOnlySpan{Argument})"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public T Call<T>(Argument a, Argument b) => CallInline<T>(2, a, b, default, default, default, default);

    /// <inheritdoc cref="Call{T}(ReadOnlySpan{Argument})"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public T Call<T>(Argument a, Argument b, Argument c) => CallInline<T>(3, a, b, c, default, default, default);

    /// <inheritdoc cref="Call{T}(ReadOnlySpan{Argument})"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public T Call<T>(Argument a, Argument b, Argument c, Argument d) => CallInline<T>(4, a, b, c, d, default, default);

    /// <inheritdoc cref="Call{T}(ReadOnlySpan{Argument})"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public T Call<T>(Argument a, Argument b, Argument c, Argument d, Argument e) =>
        CallInline<T>(5, a, b, c, d, e, default);

    /// <inheritdoc cref="Call{T}(ReadOnlySpan{Argument})"/>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public T Call<T>(Argument a, Argument b, Argument c, Argument d, Argument e, Argument f) =>
        CallInline<T>(6, a, b, c, d, e, f);

    /// <summary>Calls with a token, and with a span for each <see cref="Argument.Span"/> in turn.</summary>
    public T Call<T>(
        Span<Argument> args,
        CancellationToken cancellationToken,
        Elements a = default,
        Elements b = default,
        Elements c = default,
        Elements d = default,
        Elements e = default,
        Elements f = default)
    {
        // Around the conversion too, since a stream in the result keeps the token.
        using Stop? stop = Stop.Begin(cancellationToken);
        return Codec<T>.Take(Invoke(args, a, b, c, d, e, f));
    }

    /// <summary>Calls on a worker. The arguments are converted, and so retained, before this returns.</summary>
    public Task<T> CallAsync<T>(ReadOnlySpan<Argument> args, CancellationToken cancellationToken)
    {
        RequireBound();
        return AsyncCall<T>.Start(new Value(Tag.Function, _pointer), args, 0, Codec<T>.Take, cancellationToken);
    }

    /// <summary>Calls a constructor, for a generated class to pass the result to its base.</summary>
    public Reference Construct(ReadOnlySpan<Argument> args) => new(Invoke(args), Scope.Current);

    /// <summary>Calls a constructor with a token, and with a span for each <see cref="Argument.Span"/>.</summary>
    public Reference Construct(
        Span<Argument> args,
        CancellationToken cancellationToken,
        Elements a = default,
        Elements b = default,
        Elements c = default,
        Elements d = default,
        Elements e = default,
        Elements f = default)
    {
        using Stop? stop = Stop.Begin(cancellationToken);
        return new Reference(Invoke(args, a, b, c, d, e, f), Scope.Current);
    }

    /// <summary>Finds this function in a module, and throws if any of its prototypes is not there.</summary>
    internal PackedFunc Find(Module module)
    {
        foreach (string prototype in _prototypes)
        {
            module.Function(_name, prototype).Dispose();
        }

        return module.Function(_name, _prototypes.Length == 1 ? _prototypes[0] : null);
    }

    internal void Bind(PackedFunc function)
    {
        _info = function.Info;
        _pointer = function.ToOwned().Object;
        _ready = Renumbered is null;
        _readyAndQuick = _ready && (_info.Flags & Imports.FunctionQuick) != 0;
    }

    /// <summary>Passes a scalar, or protects and passes a whole object or a view's stand-in.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static bool TryPass(Argument arg, Value* value, Hazards* hazards, nint* slot)
    {
        if (arg.Wrapper is NativeObject wrapper)
        {
            if (wrapper.IsView)
            {
                if (Unsafe.As<NDArray>(wrapper).StandIn is not { } standIn)
                {
                    return false;
                }

                wrapper = standIn;
            }

            *value = wrapper.Borrowed;
            Volatile.Write(ref *slot, wrapper.Borrowed.Object);
            return wrapper.Handle.Admits(hazards);
        }

        *slot = 0;
        *value = arg.Immediate;
        return arg.Tag != Tag.Pending;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static void PassScalar(Argument arg, Value* values, int index, int count)
    {
        if (index < count)
        {
            values[index] = arg.Immediate;
        }
    }

    /// <summary>Calls with scalars and whole objects, and leaves anything else to the general path.</summary>
    /// <remarks>
    /// Inlined into a wrapper, where the count and the tags are constants, this keeps the arguments in
    /// registers and has code for just those that there are.
    /// </remarks>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private T CallInline<T>(int count, Argument a, Argument b, Argument c, Argument d, Argument e, Argument f)
    {
        Unsafe.SkipInit(out InlineValues storage);
        Value* values = (Value*)&storage;
        Value result;
        if ((a.Tag | b.Tag | c.Tag | d.Tag | e.Tag | f.Tag) >= Tag.None && _readyAndQuick)
        {
            PassScalar(a, values, 0, count);
            PassScalar(b, values, 1, count);
            PassScalar(c, values, 2, count);
            PassScalar(d, values, 3, count);
            PassScalar(e, values, 4, count);
            PassScalar(f, values, 5, count);
            return Codec<T>.Take(_info.Call(_info.Context, values, (nuint)count, &result), &result);
        }

        // With or without objects, the call is seen to be running.
        Hazards* hazards = Hazards.Current;
        int mark = hazards->Depth;
        nint* slots = hazards->Push(mark, count > 0 ? count : 1);
        bool ready = _ready
            && (count <= 0 || TryPass(a, values, hazards, slots))
            && (count <= 1 || TryPass(b, values + 1, hazards, slots + 1))
            && (count <= 2 || TryPass(c, values + 2, hazards, slots + 2))
            && (count <= 3 || TryPass(d, values + 3, hazards, slots + 3))
            && (count <= 4 || TryPass(e, values + 4, hazards, slots + 4))
            && (count <= 5 || TryPass(f, values + 5, hazards, slots + 5));
        if (!ready)
        {
            hazards->PopTo(mark);
            return CallOutOfLine<T>(count, a, b, c, d, e, f);
        }

        int status = _info.Call(_info.Context, values, (nuint)count, &result);
        hazards->PopTo(mark);

        // A hazard keeps only the native side of a subclass's object.
        GC.KeepAlive(a.Source);
        GC.KeepAlive(b.Source);
        GC.KeepAlive(c.Source);
        GC.KeepAlive(d.Source);
        GC.KeepAlive(e.Source);
        GC.KeepAlive(f.Source);
        return Codec<T>.Take(status, &result);
    }

    // A span of references is zeroed on entry, which the wrapper should not pay for.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private T CallOutOfLine<T>(int count, Argument a, Argument b, Argument c, Argument d, Argument e, Argument f)
    {
        ReadOnlySpan<Argument> args = [a.Copy(), b.Copy(), c.Copy(), d.Copy(), e.Copy(), f.Copy()];
        return Call<T>(args[..count]);
    }

    private void RequireBound()
    {
        if (_pointer == 0)
        {
            _library.Load();
        }
    }

    private Value Invoke(ReadOnlySpan<Argument> args)
    {
        RequireBound();
        return Calls.Call(_pointer, _info.ViewArguments, Renumbered is { } enums ? Renumber(args, enums) : args);
    }

    private Value Invoke(
        Span<Argument> args, in Elements a, in Elements b, in Elements c, in Elements d, in Elements e, in Elements f)
    {
        Unsafe.SkipInit(out Elements.Vectors room);
        var next = (Elements.Vector*)&room;
        fixed (byte* pa = a, pb = b, pc = c, pd = d, pe = e, pf = f)
        {
            Elements.Vector* end = next;
            end += a.Describe(pa, end);
            end += b.Describe(pb, end);
            end += c.Describe(pc, end);
            end += d.Describe(pd, end);
            end += e.Describe(pe, end);
            end += f.Describe(pf, end);
            foreach (ref Argument arg in args)
            {
                if (arg.Tag == Tag.ArrayView)
                {
                    // One field alone: a whole argument would take the collector's write barrier.
                    Unsafe.AsRef(in arg.Bits) =
                        next < end ? (long)&next++->Tensor : throw new ArgumentException("A span is missing.");
                }
            }

            return Invoke(args);
        }
    }

    private static Argument[] Renumber(ReadOnlySpan<Argument> args, Enumeration?[] enums) =>
        [.. args.ToArray().Zip(enums, (arg, type) => type is null ? arg : Argument.Scalar(type.ToNative(arg.Bits)))];

    [InlineArray(InlineCount)]
    private struct InlineValues
    {
        private Value _first;
    }
}
