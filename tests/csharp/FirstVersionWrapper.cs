using Ferrule.Interop;

// As version 1 of the generator would have written it for an earlier build of the fixture.
namespace Ferrule.Tests.FirstVersion;

internal enum Border
{
    Wrap = 0,
    Gone = 1,
    Mirror = -5,
}

[NativeType("fixture.Peak")]
internal sealed record Peak(long Row, double Height);

internal static class FixtureModule
{
    public static Border EchoBorder(Border border) =>
        _FixtureModule.EchoBorder.Call<Border>(Argument.Scalar((long)border));

    public static Peak VisitPeak(Func<Peak, Border, string, Peak> callback) =>
        _FixtureModule.VisitPeak.Call<Peak>(Argument.Of(callback));
}

internal static class _FixtureModule
{
    private static readonly Library _library = Library.File(1, typeof(_FixtureModule).Assembly, "libfixture");

    internal static readonly Function EchoBorder = _library.Function(
        "echo_border",
        "echo_border(value: fixture.Border) -> fixture.Border");

    internal static readonly Function VisitPeak = _library.Function(
        "visit_peak",
        "visit_peak(callback: function(fixture.Peak, fixture.Border, string) -> fixture.Peak) -> fixture.Peak"
        + " where fixture.Peak{row: int64, height: float64}");
}
