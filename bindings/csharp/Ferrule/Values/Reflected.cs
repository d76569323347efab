using System.Globalization;
using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.CompilerServices;
using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>Makes codecs by reflection: for dynamic calls, and for wrappers of version 1, which define none.</summary>
internal static class Reflected
{
    /// <summary>A ValueTuple's field at this position holds the items from there on.</summary>
    private const int Rest = 7;

    private const BindingFlags AnyMember = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;

    public static Codec<T> Create<T>() => typeof(T) switch
    {
        var type when Nullable.GetUnderlyingType(type) is Type item => Make<Codec<T>>(typeof(OptionalCodec<>), item),
        { IsEnum: true } => Enumeration<T>(),
        var type when type.IsSubclassOf(typeof(TypedModel)) => new ModelCodec<T>(),
        var type when type.IsSubclassOf(typeof(MulticastDelegate)) => Function<T>(),
        { IsValueType: true } type when type.IsAssignableTo(typeof(ITuple)) =>
            Fields<T>(ItemTypes(type), values => NewTuple(type, values), (tuple, i) => ((ITuple)tuple)[i]),
        var type when type.GetCustomAttribute<NativeTypeAttribute>() is { } marker =>
            marker.Table is null ? Record<T>() : Defined<T>(marker.Table),
        var type when Implemented(type, typeof(IReadOnlyDictionary<,>), typeof(IDictionary<,>)) is Type[] types =>
            Make<Codec<T>>(typeof(MapCodec<,,>), [type, .. types]),
        var type when Implemented(type, typeof(IReadOnlyCollection<>), typeof(ICollection<>)) is Type[] types =>
            Make<Codec<T>>(typeof(ListCodec<,>), [type, .. types]),
        var type when Implemented(type, typeof(IEnumerable<>), typeof(IAsyncEnumerable<>)) is Type[] types =>
            Make<Codec<T>>(typeof(StreamCodec<,>), [type, .. types]),
        var type => throw Unsupported(type),
    };

    /// <summary>An instance of a generic class.</summary>
    public static T Make<T>(Type generic, params Type[] types) =>
        Array.Find(types, type => type.IsByRef || type.IsByRefLike || type.IsPointer) is Type unfit
            ? throw Unsupported(unfit)
            : (T)ConstructorInvoker.Create(generic.MakeGenericType(types).GetConstructor([])!).Invoke();

    /// <summary>A class that is marked with <see cref="NativeTypeAttribute"/>, else null.</summary>
    public static GeneratedClass? Class(Type type)
    {
        if (type.GetCustomAttribute<NativeTypeAttribute>() is not { } marker
            || type.GetConstructor(AnyMember, [typeof(Reference)]) is not { } found)
        {
            return null;
        }

        if (marker.Table is not null)
        {
            // This defines the class, which then counts in place of the one that is made here.
            RuntimeHelpers.RunClassConstructor(marker.Table.TypeHandle);
        }

        ConstructorInvoker? constructor = null;
        return new GeneratedClass(
            marker.Key,
            type,
            reference => (NativeObject)(constructor ??= ConstructorInvoker.Create(found)).Invoke(reference));
    }

    /// <summary>The methods of an object's class that are marked with <see cref="OverridesAttribute"/>.</summary>
    public static IEnumerable<(string Key, Run<Instance> Run)> Overrides(Instance self)
    {
        var seen = new HashSet<string>();
        for (Type each = self.GetType(); each != typeof(Instance); each = each.BaseType!)
        {
            foreach (MethodInfo method in each.GetMethods(AnyMember | BindingFlags.DeclaredOnly))
            {
                if (method.GetCustomAttribute<OverridesAttribute>()?.Method is string key && seen.Add(key))
                {
                    RequireVirtual(DeclaredType.Of(self)!, key);
                    yield return (key, Runner(method));
                }
            }
        }
    }

    /// <summary>The runtime passes over a key that it does not know, which here is a slip of the pen.</summary>
    private static void RequireVirtual(DeclaredType type, string key)
    {
        string[] parts = key.Split('(', 2);
        string name = parts[0].Split('.')[^1];
        foreach (DeclaredType owner in type.Lineage)
        {
            using PackedFunc? twin = owner.Member($"{name}.base");
            using PackedFunc? method = owner.Member(name, key == name ? null : key);
            if (twin is not null && method is not null)
            {
                return;
            }
        }

        throw new ArgumentException($"{type.Name} has no virtual method '{key}' to override.");
    }

    private static Run<object> Runner(MethodInfo method)
    {
        var invoker = MethodInvoker.Create(method);
        Untyped[] parameters = Array.ConvertAll(method.GetParameters(), each => Untyped.For(each.ParameterType));
        Untyped result = Untyped.For(method.ReturnType == typeof(void) ? typeof(object) : method.ReturnType);
        return (target, args) => args.Count == parameters.Length
            ? Argument.Boxed(invoker.Invoke(target, ReadAll(args, parameters).AsSpan()), result)
            : throw new ArgumentException($"{method.Name} takes {parameters.Length} arguments, but got {args.Count}.");
    }

    private static ArgumentException Unsupported(Type type) => new(
        $"{type} cannot be passed to or from a native function."
        + (type.IsArray ? " Use NDArray.Wrap or NDArray.From." : ""));

    /// <summary>The type arguments with which a type is, or implements, one of these interfaces.</summary>
    private static Type[]? Implemented(Type type, params Type[] interfaces) =>
        type.GetInterfaces()
            .Prepend(type)
            .FirstOrDefault(each => each.IsGenericType && interfaces.Contains(each.GetGenericTypeDefinition()))
            ?.GetGenericArguments();

    private static Codec<T> Enumeration<T>()
    {
        if (typeof(T).GetCustomAttribute<NativeEnumAttribute>() is { } marker)
        {
            // This defines the enum's codec, which then counts in place of the one that is made here.
            RuntimeHelpers.RunClassConstructor(marker.Table.TypeHandle);
        }

        return new NumberCodec<T>();
    }

    /// <summary>Options, a variant or an alternative, which only their wrapper can describe.</summary>
    private static Codec<T> Defined<T>(Type table)
    {
        RuntimeHelpers.RunClassConstructor(table.TypeHandle);
        return Codec<T>.Defined ?? throw Unsupported(typeof(T));
    }

    private static FieldsCodec<T> Fields<T>(
        Type[] types, Func<object?[], object> create, Func<object, int, object?> get)
    {
        // Found on first use, since a record may hold itself.
        Untyped[]? codecs = null;
        Untyped[] Codecs() => codecs ??= Array.ConvertAll(types, Untyped.For);
        return new FieldsCodec<T>(
            types.Length,
            fields => (T)create(ReadAll(fields, Codecs())),
            value => [.. Codecs().Select((codec, i) => Argument.Boxed(get(value!, i), codec))]);
    }

    private static FieldsCodec<T> Record<T>()
    {
        ConstructorInfo constructor = typeof(T).GetConstructors().Single();
        ParameterInfo[] parameters = constructor.GetParameters();
        PropertyInfo[] properties = Array.ConvertAll(parameters, each => typeof(T).GetProperty(each.Name!)!);
        var invoker = ConstructorInvoker.Create(constructor);
        return Fields<T>(
            Array.ConvertAll(parameters, each => each.ParameterType),
            values => invoker.Invoke(values.AsSpan()),
            (record, i) => properties[i].GetValue(record));
    }

    private static Type[] ItemTypes(Type tuple)
    {
        Type[] types = tuple.GetGenericArguments();
        return types.Length > Rest ? [.. types[..Rest], .. ItemTypes(types[Rest])] : types;
    }

    private static object NewTuple(Type tuple, object?[] values)
    {
        if (values.Length > Rest)
        {
            values = [.. values[..Rest], NewTuple(tuple.GetGenericArguments()[Rest], values[Rest..])];
        }

        return values.Length == 0 ? default(ValueTuple) : tuple.GetConstructors()[0].Invoke(values);
    }

    private static object?[] ReadAll(Items items, Untyped[] codecs)
    {
        object?[] values = new object?[codecs.Length];
        for (int i = 0; i < values.Length; i++)
        {
            values[i] = codecs[i].Read(items[i], items.Scope);
        }

        return values;
    }

    private static Codec<T> Function<T>()
    {
        if (typeof(T) == typeof(Variadic))
        {
            return (Codec<T>)(object)new DelegateCodec<Variadic>(
                count: null,
                (target, args) => Argument.Of(
                    target(ReadAll(args, [.. Enumerable.Repeat(Untyped.For(typeof(object)), args.Count)]))),
                function => args => Codec<object?>.Take(
                    function.Invoke(Array.ConvertAll(PackedFunc.Spread(args), Argument.Of<object?>))));
        }

        MethodInfo invoke = typeof(T).GetMethod("Invoke")!;
        Run<object> run = Runner(invoke);
        Type[] types = Array.ConvertAll(invoke.GetParameters(), each => each.ParameterType);
        Type resultType = invoke.ReturnType == typeof(void) ? typeof(object) : invoke.ReturnType;
        Untyped[] parameters = Array.ConvertAll(types, Untyped.For);
        Untyped result = Untyped.For(resultType);
        Func<PackedFunc, T>? wrap = null;
        return new DelegateCodec<T>(
            types.Length,
            (target, args) => run(target!, args),
            function => (wrap ??= CompileWrapper<T>(types, resultType, Forward))(function));

        object? Forward(PackedFunc function, object?[] values)
        {
            using Value owned = function.Invoke([.. values.Zip(parameters, Argument.Boxed)]);
            return result.Read(owned, Scope.Current);
        }
    }

    /// <summary>Compiles function => (a, b) => (Result)forward(function, [a, b]).</summary>
    private static Func<PackedFunc, T> CompileWrapper<T>(
        Type[] types, Type result, Func<PackedFunc, object?[], object?> forward)
    {
        ParameterExpression function = Expression.Parameter(typeof(PackedFunc));
        ParameterExpression[] parameters = Array.ConvertAll(types, Expression.Parameter);
        Expression call = Expression.Invoke(
            Expression.Constant(forward),
            function,
            Expression.NewArrayInit(
                typeof(object), parameters.Select(each => Expression.Convert(each, typeof(object)))));
        LambdaExpression bound = Expression.Lambda<T>(Expression.Convert(call, result), parameters);
        return Expression.Lambda<Func<PackedFunc, T>>(bound, function).Compile();
    }

    /// <summary>An enum that no module declares, which travels as its number.</summary>
    private sealed class NumberCodec<T> : Codec<T>
    {
        private readonly Untyped _integer = Untyped.For(Enum.GetUnderlyingType(typeof(T)));

        protected override T ReadSome(in Value value, Scope? scope) =>
            (T)Enum.ToObject(typeof(T), _integer.Read(value, scope)!);

        protected override Value WriteSome(T value, int depth) => _integer.Write(
            Convert.ChangeType(value, Enum.GetUnderlyingType(typeof(T)), CultureInfo.InvariantCulture), depth);
    }

    /// <summary>A generated model class, which travels as its model.</summary>
    private sealed class ModelCodec<T> : Codec<T>
    {
        private readonly ConstructorInvoker _constructor = ConstructorInvoker.Create(
            typeof(T).GetConstructor(BindingFlags.Instance | BindingFlags.NonPublic, [typeof(OnnxModel)])!);

        protected override T ReadSome(in Value value, Scope? scope) =>
            (T)_constructor.Invoke(Codec<OnnxModel>.Read(value, scope));

        protected override Value WriteSome(T value, int depth) => ((TypedModel)(object)value!).Untyped.ToOwned();
    }
}
