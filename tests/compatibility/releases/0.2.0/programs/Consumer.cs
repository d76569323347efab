// Uses the generated wrappers and the stored values.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Threading;
using System.Threading.Tasks;
using Drawing;
using Ferrule;
using Ferrule.Onnx;
using Sampler;

Check(41, SamplerModule.Add(40));
Check(ulong.MaxValue, SamplerModule.Choose(first: false, a: 255, b: ulong.MaxValue));
Check("Hi \U0001F642", SamplerModule.Greet("\U0001F642"));
Check("0002", Convert.ToHexString(SamplerModule.Tail([1, 0, 2])));
Check(typeof(ArgumentException), Thrown(() => SamplerModule.Ramp(-1)).GetType());

using NDArray<float> values = NDArray.From(new float[] { 1, 2 }, 2);
SamplerModule.Scale(values[Slice.Flip]);
Check(20, SamplerModule.Dot(values, values));
Check(6, SamplerModule.Dot(NDArray.Wrap(new double[] { 2 }, 1), NDArray.Wrap(new double[] { 3 }, 1)));
Check(4, ((NDArray<float>)SamplerModule.Flip(values))[0]);
Check("b", SamplerModule.Labels(["a", "b"])[1]);
Check(16, ((NDArray<float>)Ops.Mul(values, values))[1]);
using var signal = new Signal(length: 3, rate: 8);
Check((8, 3L), (signal.Rate, signal.Size));

Check(("b", 2), SamplerModule.Largest(new Dictionary<string, int> { ["a"] = 1, ["b"] = 2 }));
Check(Border.Mirror, SamplerModule.Other());
Check(1.5f, SamplerModule.Height(new Peak(0, 1.5f)));
using var counter = new Counter(start: 1) { Total = Counter.Ten().Total };
counter.Add(2);
Check(12, counter.Total);

Check(new Peak(2, 2), SamplerModule.Find(SamplerModule.Ramp(4), x => x > 1));
Check(5, SamplerModule.Adder(2)(3));
Check(4L, SamplerModule.Apply(PackedFunc.From((string text) => text.Length), "four"));
Exception own = new InvalidOperationException();
Check(own, Thrown(() => SamplerModule.Apply(PackedFunc.From(int (int x) => throw own), 0)));

using var model = new Affine.Model(threads: 1);
Check(9, model.Run(x: values.Reshape(1, 2)).Y[0, 1]);
Check("x", model.Untyped.Inputs[0].Name);
Check(7, SamplerModule.Predict(SamplerModule.PackedModel(), 3));
Check(9, (await model.RunAsync(values.Reshape(1, 2))).Y[0, 1]);
Check("onnx", model.Untyped.Metadata["format"]);
var inputs = new Dictionary<string, object?> { ["x"] = values.Reshape(1, 2) };
Check(true, model.Untyped.Select("y").Profile(inputs)[0].Seconds >= 0);

Subclasses();
Ownership();
Protocols();
Values();
await LongCalls();

Check(5, Restore<NDArray<float>>("array.bin")[1, 2]);
Check(3, Restore<PackedFunc>("function.bin").Call<int>(2));
Check(0, Restore<OnnxModel>("model.bin").OutputIndex("y"));
Series series = Restore<Series>("instance.bin");
Check((new Series([1, 2]), new Point(4, 5)), (series, series.Origin));
Check(new Style { Color = [9, 9, 9], Borders = (Side)3, Width = 6, Fade = TimeSpan.FromSeconds(1.5) }, series.Style);
var kinds = Restore<(TimeSpan, IReadOnlySet<long>, Complex, double[])>("kinds.bin");
Check((1.5, 3L, 2.0, 0.5), (kinds.Item1.TotalSeconds, kinds.Item2.Sum(), kinds.Item3.Imaginary, kinds.Item4[0]));
Check(true, Runtime.Live() is { Objects: > 0, Bytes: > 0 });

// This is a second copy of the library, after which a stored path could mean either.
using Module drawing = Module.Load("libdrawing.so");
Check(9, drawing.Call<double>("Shape.area", new Dynamic(drawing)));
Console.WriteLine("passed");

static void Subclasses()
{
    using var scene = new Scene();
    var square = new Square();
    scene.Add(square);
    scene.Add(new Square());
    scene.Add(new Polygons.Triangle(2));
    GC.Collect();
    Check(true, ReferenceEquals(square, scene.First()));
    Check(20.5, DrawingModule.Doubled(square));
    Check("4 4 2", string.Join(' ', scene.Select(shape => shape.Area())));
    Check(2, ((Polygons.Triangle)scene.Share()).Sides()[1]);
}

static void Ownership()
{
    var scene = new Scene();
    var circle = (Circle)DrawingModule.Parse("circle");
    Check((7, 3.0), (circle.Tag, circle.Area()));
    scene.Adopt(circle);
    Check(typeof(FerruleException), Thrown(() => circle.Area()).GetType());
    Shape first = scene.First();
    Check(3, first.Area());
    List<Shape> lent = [];
    DrawingModule.Visit(scene, new Visitor(lent.Add));
    Shape visited = lent.Single();
    Thrown(() => first.Area());
    Thrown(() => visited.Area());
    Check(null, scene.Find(1));
    using (var camera = new Camera { Zoom = 2 })
    {
        scene.Watch(camera);
    }

    scene.Camera.Zoom = 5;
    Cursor cursor = scene.Cursor();
    scene.Dispose();
    Check(30, cursor.Total());
}

static void Protocols()
{
    var series = new Series([1, 2]);
    Series twin = series.Copy();
    Check((series, series.GetHashCode()), (twin, twin.GetHashCode()));
    twin[1] = 3;
    Check((true, 3.0), (series < twin, (series + twin)[3]));
    Check((2, "2 long"), (series.Count, series.ToString()));
    Series.Precision++;
    Check((64, "metre", 3), (DrawingModule.MaxLayers, Series.Unit, Series.Precision));
    ArgumentException error = (ParseError)Thrown(() => DrawingModule.Parse("?"));
    Check(typeof(BadDigit), error.GetType());
}

static void Values()
{
    var style = new Style { Width = 3, Borders = Side.Top | Side.Bottom };
    Check(style with { Color = [254, 2, 3] }, DrawingModule.Inverted(style));
    Check(TimeSpan.FromMilliseconds(250), DrawingModule.Inverted().Fade);
    Check(true, DrawingModule.Inverted().Width is Int32OrString.OfString("auto"));
    Check(1, DrawingModule.Kind("auto"));
    Check(true, Thrown(() => DrawingModule.Red([13, 0, 0])).Message.Contains("'color'"));
    Check(3, DrawingModule.Second(NDArray.Wrap(new double[] { 1, 2, 3, 4 }, 2, 2)));
    Check(true, DrawingModule.Distinct(new List<int> { 2, 1, 2 }).SetEquals([1, 2]));
    Check(2, DrawingModule.Halves(stackalloc double[] { 1, 4 })[1]);
    float[] row = [1, 2];
    DrawingModule.Clear(row.AsSpan(1));
    Check((1f, 0f), (row[0], row[1]));
    Check(new Complex(1, -2), DrawingModule.Conjugate(new Complex(1, 2)));
    Check(TimeSpan.FromSeconds(4), DrawingModule.Twice(TimeSpan.FromSeconds(2)));
    Check("b", DrawingModule.Stem("a/b.c"));
}

static async Task LongCalls()
{
    using CancellationTokenSource first = new(), second = new(), third = new();
    Check(true, Thrown(() => DrawingModule.Climb(-1, first.Cancel, first.Token)) is OperationCanceledException);
    Action covered = () => Runtime.WithCancellation(() => DrawingModule.Climb(-1, second.Cancel), second.Token);
    Check(true, Thrown(covered) is OperationCanceledException);
    Task endless = DrawingModule.ClimbAsync(-1, third.Cancel, third.Token);
    Check(true, (await Task.WhenAny(endless)).IsCanceled);
    Check(3, await DrawingModule.ClimbAsync(3, () => { }));
    Check(0, await new Scene().TotalAsync());

    long sum = 0;
    await foreach (long power in DrawingModule.Powers(3))
    {
        sum += power;
    }

    Check((7L, 7L), (sum, DrawingModule.Sum(DrawingModule.Powers(60).Take(3))));
}

static T Restore<T>(string name) => Runtime.Deserialize<T>(File.ReadAllBytes(name));

static void Check<T>(T expected, T actual)
{
    if (!Equals(expected, actual))
    {
        throw new InvalidDataException($"expected {expected}, got {actual}");
    }
}

static Exception Thrown(Action action)
{
    try
    {
        action();
    }
    catch (Exception exception)
    {
        return exception;
    }

    throw new InvalidDataException("nothing was thrown");
}

internal sealed class Square : Shape
{
    public override double Area() => 4;

    public override void Grow(double by) => base.Grow(10 * by);

    public override void Shade(NDArray<float> levels) => levels[1] = 0.5f;
}

internal sealed class Dynamic(Module drawing) : Instance(drawing, "Shape")
{
    [Overrides("area")]
    public double Area() => 9;
}
