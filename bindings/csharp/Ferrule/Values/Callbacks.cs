using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.InteropServices;
using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>A delegate as a native function, and a native function as a delegate.</summary>
internal sealed unsafe class DelegateConverter : Converter
{
    private readonly MethodInvoker _invoker;
    private readonly Type[] _parameterTypes;
    private readonly Type _resultType;
    private readonly Converter[] _parameters;
    private readonly Converter _result;
    private Func<PackedFunc, Delegate>? _bind;

    public DelegateConverter(Type type)
        : base(type)
    {
        MethodInfo invoke = type.GetMethod("Invoke")!;
        _invoker = MethodInvoker.Create(invoke);
        _parameterTypes = [.. invoke.GetParameters().Select(each => each.ParameterType)];
        _resultType = invoke.ReturnType == typeof(void) ? typeof(object) : invoke.ReturnType;
        _parameters = [.. _parameterTypes.Select(Of)];
        _result = Of(_resultType);
    }

    protected override object ReadSome(in Value value, Scope? scope)
    {
        if (value.Tag != Tag.Function)
        {
            throw Mismatch(value);
        }

        return Contexts.Find(value.Object) is Callback own && Type.IsInstanceOfType(own.Target)
            ? own.Target
            : (_bind ??= CompileBinder())(new PackedFunc(new Reference(value.Retain(), null)));
    }

    protected override Value WriteSome(object value, int depth)
    {
        Value result;
        nint call = (nint)(delegate* unmanaged<nint, Value*, nuint, Value*, int>)&Enter;
        nint context = Contexts.Hold(new Callback((Delegate)value, this));
        int status = Imports.ferrule_function_create(call, context, Contexts.Deleter, null, 0, &result);
        return Errors.Check(status, &result);
    }

    [UnmanagedCallersOnly]
    private static int Enter(nint context, Value* args, nuint count, Value* result)
    {
        Exception failure;
        try
        {
            var callback = (Callback)Contexts.Target(context)!;
            *result = callback.Converter.Run(callback.Target, new ReadOnlySpan<Value>(args, (int)count));
            return 0;
        }
        catch (Exception exception)
        {
            failure = exception;
        }

        // Outside the handler, which still has the thrower's frames on the stack.
        return Errors.Fail(failure, result);
    }

    private Value Run(Delegate target, ReadOnlySpan<Value> args)
    {
        if (target is Variadic variadic)
        {
            object?[] all = new object?[args.Length];
            for (int i = 0; i < all.Length; i++)
            {
                all[i] = Converter<object?>.Read(args[i], null);
            }

            return _result.Write(variadic(all), 0);
        }

        if (args.Length != _parameters.Length)
        {
            throw new ArgumentException($"The callback takes {_parameters.Length} arguments, but got {args.Length}.");
        }

        // The arguments join no scope, so that an array which the callback keeps stays valid.
        object?[] values = new object?[args.Length];
        for (int i = 0; i < values.Length; i++)
        {
            values[i] = _parameters[i].Read(args[i], null);
        }

        return _result.Write(_invoker.Invoke(target, values.AsSpan()), 0);
    }

    /// <summary>Compiles function => (a, b) => (Result)Forward(function, [a, b]).</summary>
    private Func<PackedFunc, Delegate> CompileBinder()
    {
        ParameterExpression function = Expression.Parameter(typeof(PackedFunc));
        ParameterExpression[] parameters = [.. _parameterTypes.Select(type => Expression.Parameter(type))];
        Expression call = Expression.Invoke(
            Expression.Constant(new Func<PackedFunc, object?[], object?>(Forward)),
            function,
            Expression.NewArrayInit(
                typeof(object), parameters.Select(each => Expression.Convert(each, typeof(object)))));
        LambdaExpression bound = Expression.Lambda(Type, Expression.Convert(call, _resultType), parameters);
        return Expression.Lambda<Func<PackedFunc, Delegate>>(bound, function).Compile();
    }

    private object? Forward(PackedFunc function, object?[] values)
    {
        Argument[] args = Type == typeof(Variadic)
            ? [.. PackedFunc.Spread((object?[]?)values[0]).Select(Argument.Of<object?>)]
            : [.. values.Zip(_parameters, Argument.Boxed)];
        using Value result = function.Invoke(args);
        return _result.Read(result, Scope.Current);
    }

    private sealed record Callback(Delegate Target, DelegateConverter Converter);
}
