// Lists the assembly at a path. Callers compile in the names of parameters, defaults and constants.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

const BindingFlags Declared = BindingFlags.DeclaredOnly
    | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
foreach (Type type in Assembly.LoadFile(args[0]).GetExportedTypes())
{
    if (type.Namespace == "Ferrule.Experimental")
    {
        continue;
    }

    string name = Name(type);
    string kind = type.IsInterface ? "interface" : type.IsEnum ? "enum" : type.IsValueType ? "struct" : "class";
    Print(
        name,
        (type.IsAbstract, "abstract"),
        (type.IsSealed, "sealed"),
        (type.IsByRefLike, "ref"),
        (true, kind + Constraints(type.GetGenericArguments())));
    foreach (Type? each in type.GetInterfaces().Append(type.BaseType))
    {
        // The framework's own classes gain interfaces over time.
        if (each is { IsVisible: true } && each != typeof(object) && !IsFromFramework(each, type))
        {
            Print(name, (true, $"extends {Name(each)}"));
        }
    }

    foreach (FieldInfo field in type.GetFields(Declared))
    {
        if (field.IsPublic || field.IsFamily || field.IsFamilyOrAssembly)
        {
            Print(
                $"{name}.{field.Name}",
                (field.IsStatic, "static"),
                (field.IsInitOnly, "readonly"),
                (true, Name(field.FieldType) + (field.IsLiteral ? $" = {field.GetRawConstantValue()}" : "")));
        }
    }

    // Properties, indexers and operators are among these.
    foreach (MethodBase method in type.GetMethods(Declared).Concat<MethodBase>(type.GetConstructors(Declared)))
    {
        if ((method.IsPublic || method.IsFamily || method.IsFamilyOrAssembly) && !method.Name.StartsWith('<'))
        {
            ParameterInfo? result = (method as MethodInfo)?.ReturnParameter;
            Type[] variables = method.IsGenericMethod ? method.GetGenericArguments() : [];
            string parameters = string.Join(", ", method.GetParameters().Select(Parameter));
            Print(
                $"{name}.{method.Name}{Arguments(variables)}({parameters})",
                (!method.IsPublic, "protected"),
                (method.IsStatic, "static"),
                (method.IsAbstract, "abstract"),
                (method.IsVirtual && !method.IsFinal && !type.IsSealed, "virtual"),
                (result?.GetRequiredCustomModifiers().Contains(typeof(IsExternalInit)) == true, "init"),
                (true, (result is null ? "constructor" : Name(result.ParameterType)) + Constraints(variables)));
        }
    }
}

static bool IsFromFramework(Type implemented, Type type) =>
    type.BaseType is { } parent && parent.Assembly != type.Assembly && parent.GetInterfaces().Contains(implemented);

static void Print(string name, params (bool Applies, string Word)[] words) =>
    Console.WriteLine($"{name}: {string.Join(' ', words.Where(each => each.Applies).Select(each => each.Word))}");

static string Arguments(Type[] types) => types.Length == 0 ? "" : $"<{string.Join(", ", types.Select(Name))}>";

static string Name(Type type) => type switch
{
    { IsGenericParameter: true } => type.Name,
    { IsArray: true } => $"{Name(type.GetElementType()!)}[{new string(',', type.GetArrayRank() - 1)}]",
    { HasElementType: true } => Name(type.GetElementType()!) + type.Name[^1],
    _ => (type.IsNested ? $"{Name(type.DeclaringType!)}." : type.Namespace == "System" ? "" : $"{type.Namespace}.")
        + type.Name.Split('`')[0] + Arguments(type.GetGenericArguments()),
};

static string Parameter(ParameterInfo parameter) =>
    (parameter.IsDefined(typeof(ParamArrayAttribute)) ? "params " : parameter.IsOut ? "out " : "")
    + $"{Name(parameter.ParameterType)} {parameter.Name}"
    + (parameter.HasDefaultValue ? $" = {parameter.DefaultValue ?? "default"}" : "");

static string Constraints(IEnumerable<Type> variables) => string.Concat(
    from variable in variables
    let special = variable.GenericParameterAttributes & GenericParameterAttributes.SpecialConstraintMask
    let all = variable.GetGenericParameterConstraints().Select(Name).Concat(special == 0 ? [] : [$"{special}"])
    where all.Any()
    select $" where {variable.Name}: {string.Join(", ", all)}");
