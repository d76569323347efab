using System.Text.Json;
using Ferrule.Interop;
using Ferrule.Onnx;

namespace Ferrule.Tests;

internal static class ModelTests
{
    public static void InputsAndOutputsByName()
    {
        using Module model = Load("pets");
        Port input = model.Inputs.Single();
        Assert.Equal(("pets", "input.1", DType.Of<float>()), (model.Name, input.Name, input.DType));
        Assert.Items([new Extent(null, "N"), new Extent(2, null)], input.Shape!);
        Assert.Items(["class", "scores"], model.Outputs.Select(output => output.Name));
        Assert.Equal((0, 1, null), (model.InputIndex("input.1"), model.OutputIndex("scores"), model.Outputs[1].DType));
        Assert.Throws<FerruleException>(() => model.OutputIndex("label"), "label", "class", "scores");
    }

    public static void RunTakesAnyBatchAndChecksIt()
    {
        using var scope = new Scope();
        using Module model = Load("affine");
        Assert.Items([1, 3], (NDArray<float>)model.Run(NDArrayTests.Counting(1, 2))["y"]!);
        Assert.Items(
            [1, 5, 3, 7], (NDArray<float>)model.Run(new Named("x", NDArrayTests.Counting(2, 2).Transpose()))["y"]!);
        Assert.Throws<ArgumentException>(() => model.Run(NDArrayTests.Counting(1, 3)), "x");
        Assert.Throws<ArgumentException>(() => model.Run(new Named("z", NDArrayTests.Counting(1, 2))), "z");
    }

    public static void TypedClassifierGivesLabelAndScores()
    {
        using var model = new Pets.Model();
        using NDArray<float> x = NDArray.From(new float[,] { { 3, 1 }, { 0, 2 } });
        Pets.Results results = model.Run(input1: x);
        Assert.Items(["cat", "dog"], results.Class);
        Assert.Equal((3f, 2f), (results.Scores[0]["cat"], results.Scores[1]["dog"]));
        results.Dispose();
        Assert.True(results.Class.IsClosed);

        using Module plain = Load("pets", new Named("zipmap", false));
        Assert.Items([3, 1, 0, 2], (NDArray<float>)plain.Run(x)["scores"]!);
    }

    public static void WrapperChecksItsModelAndMayNameAPlugin()
    {
        using Module loaded = Load("affine");
        JsonElement run = JsonDocument.Parse(loaded.Signature).RootElement.GetProperty("functions")[0];
        LoadedModel Open(string file, string? plugin) =>
            new(Library.Version, typeof(ModelTests).Assembly, file, plugin, $"{run.GetProperty("prototype")}", []);
        using LoadedModel model = Open("affine.onnx", "libferrule_onnx");
        Assert.Equal("x", model.Module.Retain().Inputs[0].Name);
        Assert.Throws<FileNotFoundException>(() => Open("affine.onnx", "libaffine_onnx"), "libaffine_onnx.so");
        Assert.Throws<FerruleException>(() => Open("pets.onnx", null), "input.1");
    }

    public static void RunnerWritesTheCallersBuffer()
    {
        using var scope = new Scope();
        float[] input = [1, 2];
        float[] output = new float[2];
        Module model = Load("affine");
        using Runner runner = model.CreateRunner();
        model.Dispose();
        runner.SetInput(0, NDArray.Wrap(input, 1, 2));
        runner.SetOutput("y", NDArray.Wrap(output, 1, 2));
        runner.Run();
        Assert.Items([3, 5], output);

        input[0] = 10;
        runner.SetOutput(0, null);
        runner.Run();
        Assert.Items([21, 5, 3, 5], runner.Output<NDArray<float>>("y").Concat(output));
        Assert.Throws<ArgumentOutOfRangeException>(() => runner.Output<NDArray>(1));
        Assert.Throws<ArgumentException>(() =>
        {
            runner.SetOutput("y", NDArray.Wrap(input, 1, 2));
            runner.Run();
        });
    }

    public static void SerialisedModelRunsWithoutItsFiles()
    {
        byte[] bytes;
        using (var folder = new TemporaryFolder())
        {
            File.Copy(Files.Beside("external.onnx"), folder["m.onnx"]);
            File.Copy(Files.Beside("external.data"), folder["external.data"]);
            using Module original = Module.Load(folder["m.onnx"]);
            bytes = original.ToBytes();
        }

        using Module model = Module.LoadBytes(bytes, new Named("threads", 1));
        Assert.Items([1, 3], (NDArray<float>)model.Run(NDArrayTests.Counting(1, 2))["y"]!);
    }

    public static void BadModelsAreRefused()
    {
        Assert.Throws<FerruleException>(() => Load("custom"), "Shift");
        Assert.Throws<FerruleException>(() => Module.LoadBytes("<!DOCTYPE html><html></html>"u8.ToArray()), "HTML");
        Assert.Throws<FileNotFoundException>(() => Load("absent"), "absent.onnx");
        Assert.Throws<ArgumentException>(() => Load("affine", new Named("thread", 1)), "thread");
    }

    public static void CustomOperatorIsADelegate()
    {
        var failure = new TimeoutException();
        NDArray Shift(NDArray<float>[] inputs, IReadOnlyDictionary<string, long> attributes) => inputs[0].Shape[0] > 1
            ? throw failure
            : NDArray.From(inputs[0].Select(x => x + attributes["by"]).ToArray(), [.. inputs[0].Shape]);
        using Module model = Load(
            "custom", new Named("operators", new Dictionary<string, Delegate> { ["test::Shift"] = Shift }));
        Assert.Items([3, 4], (NDArray<float>)model.Run(NDArrayTests.Counting(1, 2))["y"]!);
        Assert.Equal(failure, Assert.Throws<TimeoutException>(() => model.Run(NDArrayTests.Counting(2, 2))));
    }

    public static void ModelMayCloseWhileThreadsRunIt()
    {
        Affine.Model model;
        using (new Scope())
        {
            model = new Affine.Model(threads: 1);
        }

        int runs = 0;
        Threads.Run(4, thread => Assert.Throws<ObjectDisposedException>(() =>
        {
            using NDArray<float> x = NDArray.From([thread, 1f], 1, 2);
            while (true)
            {
                using Affine.Results results = model.Run(x);
                Assert.Items([(2 * thread) + 1, 3], results.Y);
                if (Interlocked.Increment(ref runs) == 2000)
                {
                    model.Dispose();
                }
            }
        }));
        Assert.True(runs >= 2000);
    }

    // The operators stay loaded, so they get a process of their own.
    public static void EagerOperators() => Child.Run(CallOperators);

    private static void CallOperators(string[] args)
    {
        using var scope = new Scope();
        NDArray<float> x = NDArrayTests.Counting(2, 2);
        Assert.Items([1, 1, 4, 27], (NDArray<float>)Ops.Pow(x, x));
        Assert.Items([0, 1, 0, 2, 3, 2], (NDArray<float>)Ops.Concat([x, x[.., ..1]], axis: 1));
        Assert.Items([1, 1], (NDArray<long>)Ops.TopK(x, NDArray.From([1L])).Item2);
    }

    private static Module Load(string name, params Named[] options) =>
        Module.Load(Files.Beside($"{name}.onnx"), options);
}
