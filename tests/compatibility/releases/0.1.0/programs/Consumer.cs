// Uses the generated wrappers and the stored values.
using System;
using System.Collections.Generic;
using System.IO;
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

Check(5, Restore<NDArray<float>>("array.bin")[1, 2]);
Check(3, Restore<PackedFunc>("function.bin").Call<int>(2));
Check(0, Restore<OnnxModel>("model.bin").OutputIndex("y"));
Check(true, Runtime.Live() is { Objects: > 0, Bytes: > 0 });
Console.WriteLine("passed");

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
