using Fixture;

namespace Ferrule.Tests;

internal class Square : Shape
{
    public override double Area() => 4;
}

/// <summary>A shape whose area is whatever a delegate says.</summary>
internal sealed class Measured(Func<Measured, double> area) : Shape
{
    public override double Area() => area(this);
}

/// <summary>A subclass that needs no wrapper.</summary>
internal class DynamicSquare(Func<DynamicSquare, double>? area = null) : Instance(Files.Dynamic, "Shape")
{
    [Overrides("area")]
    public double Area() => area?.Invoke(this) ?? 4;
}

/// <summary>Dynamic calls of the fixture, by the types of their results.</summary>
internal static class Dynamic
{
    public static object? Call(string name, params object?[]? args) => Files.Dynamic.Call(name, args);

    public static Instance Make(string name, params object?[]? args) => Files.Dynamic.Call<Instance>(name, args);

    public static double Number(string name, params object?[]? args) => Convert.ToDouble(Call(name, args));
}
