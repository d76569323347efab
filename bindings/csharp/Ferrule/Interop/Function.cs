using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule.Interop;

/// <summary>One function of a <see cref="Library"/>, as a generated wrapper calls it.</summary>
public sealed unsafe class Function
{
    private readonly Library _library;
    private readonly string _name;
    private readonly string[] _prototypes;

    // Never released, like the library that it comes from, so that a call need not guard it.
    private volatile nint _pointer;
    private ulong _viewArguments;

    internal Function(Library library, string name, string[] prototypes)
    {
        _library = library;
        _name = name;
        _prototypes = prototypes;
    }

    private nint Pointer
    {
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        get
        {
            nint pointer = _pointer;
            return pointer != 0 ? pointer : Load();
        }
    }

    /// <summary>Calls with scalars alone, and converts the result.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public T CallScalars<T>(ReadOnlySpan<Scalar> args) => Converter<T>.Take(Invoke(args));

    /// <summary>Calls a function that has no result with scalars alone.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void CallScalars(ReadOnlySpan<Scalar> args) => Invoke(args).Dispose();

    /// <summary>Calls, and converts the result.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public T Call<T>(ReadOnlySpan<Argument> args) => Converter<T>.Take(Invoke(args));

    /// <summary>Calls a function that has no result.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Call(ReadOnlySpan<Argument> args) => Invoke(args).Dispose();

    /// <summary>Calls a constructor, for a generated class to pass the result to its base.</summary>
    public Reference Construct(ReadOnlySpan<Argument> args) => new(Invoke(args), Scope.Current);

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
        _viewArguments = function.ViewArguments;
        _pointer = function.ToOwned().Object;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private Value Invoke(ReadOnlySpan<Scalar> args)
    {
        fixed (Scalar* values = &MemoryMarshal.GetReference(args))
        {
            Value result;
            int status = Imports.ferrule_function_call(Pointer, (Value*)values, (nuint)args.Length, &result);
            return Errors.Check(status, &result);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private Value Invoke(ReadOnlySpan<Argument> args) => Calls.Call(Pointer, _viewArguments, args);

    [MethodImpl(MethodImplOptions.NoInlining)]
    private nint Load()
    {
        _library.Load();
        return _pointer;
    }
}
