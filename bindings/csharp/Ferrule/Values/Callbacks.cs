using System.Runtime.InteropServices;
using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>A delegate as a native function, and a native function as a delegate.</summary>
/// <param name="count">The number of parameters, or null for any.</param>
/// <param name="run">Calls a delegate with native arguments.</param>
/// <param name="wrap">Makes a delegate that calls a native function.</param>
internal sealed class DelegateCodec<T>(int? count, Run<T> run, Func<PackedFunc, T> wrap) : Codec<T>
{
    protected override T ReadSome(in Value value, Scope? scope) =>
        value.Tag != Tag.Function ? throw Mismatch(value)
        : Contexts.Find(value.Object) is Callback { Target: T own } ? own
        : wrap(new PackedFunc(new Reference(value.Retain(), null)));

    protected override Value WriteSome(T value, int depth) => new Typed(value!, count, run).Export();

    private sealed class Typed(object target, int? count, Run<T> run) : Callback(target)
    {
        // The arguments join no scope, so that an array which the callback keeps stays valid.
        protected override Value Call(ReadOnlySpan<Value> args) => count is null || args.Length == count
            ? run((T)Target!, new Items(args, 1, null)).ToOwned(0)
            : throw new ArgumentException($"The callback takes {count} arguments, but got {args.Length}.");
    }
}

/// <summary>The context of a native function that calls managed code.</summary>
internal abstract unsafe class Callback(object? target)
{
    /// <summary>The delegate, if the function may come back as that.</summary>
    public object? Target { get; } = target;

    /// <summary>Makes the owned function.</summary>
    public Value Export()
    {
        Value result;
        nint call = (nint)(delegate* unmanaged<nint, Value*, nuint, Value*, int>)&Enter;
        int status = Imports.ferrule_function_create(call, Contexts.Hold(this), Contexts.Deleter, null, 0, &result);
        return Errors.Check(status, &result);
    }

    protected abstract Value Call(ReadOnlySpan<Value> args);

    [UnmanagedCallersOnly]
    private static int Enter(nint context, Value* args, nuint count, Value* result)
    {
        Exception failure;
        try
        {
            *result = ((Callback)Contexts.Target(context)!).Call(new ReadOnlySpan<Value>(args, (int)count));
            return 0;
        }
        catch (Exception exception)
        {
            failure = exception;
        }

        // Outside the handler, which still has the thrower's frames on the stack.
        return Errors.Fail(failure, result);
    }
}
