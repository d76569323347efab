using Ferrule.Interop;
using Ferrule.Onnx;

namespace Ferrule.Tests;

internal static class ModelTests
{
    internal const string AffinePrototype = "run(x: array<float32, 2>) -> results<y: array<float32, 2>>";

    public static void InputsAndOutputsByName()
    {
        using OnnxModel model = Load("pets");
        OnnxModel.Port input = model.Inputs.Single();
        Assert.Equal(("pets", "input.1", DType.Of<float>()), (model.Name, input.Name, input.DType));
        Assert.Items([new(null, "N"), new(2, null)], input.Shape!);
        Assert.Items(["class", "scores"], model.Outputs.Select(output => output.Name));
        Assert.Equal((0, 1, null), (model.InputIndex("input.1"), model.OutputIndex("scores"), model.Outputs[1].DType));
        Assert.Throws<FerruleException>(() => model.OutputIndex("label"), "label", "class", "scores");
    }

    public static void MetadataSelectedOutputsAndProfile()
    {
        using var scope = new Scope();
        using OnnxModel model = Load("pets");
        using OnnxModel part = model.Select("class");
        NDArray<float> x = NDArrayTests.Counting(1, 2);
        Assert.Equal("onnx", model.Metadata["format"]);
        Assert.Items(["class"], part.Run(x).Keys);
        OnnxModel.Timing timing = part.Profile(new Dictionary<string, object?> { ["input.1"] = x }, 2).Single();
        Assert.True(timing is { Operator: "LinearClassifier", Seconds: > 0 });
        Assert.Throws<FerruleException>(() => model.Select("label"), "label", "scores");
    }

    public static void RunTakesAnyBatchAndChecksIt()
    {
        using var scope = new Scope();
        using OnnxModel model = Load("affine");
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

        using OnnxModel plain = Load("pets", new Named("zipmap", false));
        Assert.Items([3, 1, 0, 2], (NDArray<float>)plain.Run(x)["scores"]!);
    }

    public static void WrapperChecksItsModelAndMayNameAPlugin()
    {
        using var model = new WithPlugin();
        Assert.Equal("x", model.Untyped.Retain().Inputs[0].Name);
        Assert.Throws<FileNotFoundException>(() => new WithAbsentPlugin(), "libaffine_onnx.so");
        Assert.Throws<FerruleException>(() => new WithOtherModel(), "input.1");
    }

    public static void OnlyAModelIsAnOnnxModel()
    {
        using Module model = Module.Load(Files.Beside("affine.onnx"));
        Assert.True(model is OnnxModel && model.Retain() is OnnxModel && Files.Dynamic is not OnnxModel);
        Assert.Throws<FerruleException>(() => OnnxModel.Load(Files.Beside("libfixture.so")), "not a model");
    }

    public static void RunnerWritesTheCallersBuffer()
    {
        using var scope = new Scope();
        float[] input = [1, 2];
        float[] output = new float[2];
        OnnxModel model = Load("affine");
        using OnnxRunner runner = model.CreateRunner();
        model.Dispose();
        runner.SetInput(0, NDArray.Wrap(input, 1, 2));
        runner.SetOutput("y", NDArray.Wrap(output, 1, 2));
        runner.Run();
        Assert.Items([3, 5], output);

        input[0] = 10;
        runner.SetOutput(0, null);
        runner.Run();
        Assert.Items([21, 5, 3, 5], runner.Output<NDArray<float>>("y").Concat(output));
        Assert.Items([21, 5], (NDArray<float>)runner.Results()["y"]!);
        Assert.Throws<ArgumentOutOfRangeException>(() => runner.Output<NDArray>(1));
        Assert.Throws<ArgumentException>(() =>
        {
            runner.SetOutput("y", NDArray.Wrap(input, 1, 2));
            runner.Run();
        });
    }

    public static void ModelLoadsFromMemory()
    {
        using OnnxModel model = OnnxModel.LoadBytes(
            File.ReadAllBytes(Files.Beside("external.onnx")), new Named("folder", AppContext.BaseDirectory));
        Assert.Items([1, 3], (NDArray<float>)model.Run(NDArrayTests.Counting(1, 2))["y"]!);
    }

    public static void BadModelsAreRefused()
    {
        Assert.Throws<FerruleException>(() => Load("custom"), "Shift");
        Assert.Throws<FerruleException>(() => OnnxModel.LoadBytes("<!DOCTYPE html><html></html>"u8.ToArray()), "HTML");
        Assert.Throws<FileNotFoundException>(() => Load("absent"), "absent.onnx");
        Assert.Throws<ArgumentException>(() => Load("affine", new Named("thread", 1)), "thread");
    }

    public static void CustomOperatorIsADelegate()
    {
        var failure = new TimeoutException();
        NDArray Shift(NDArray<float>[] inputs, IReadOnlyDictionary<string, long> attributes) => inputs[0].Shape[0] > 1
            ? throw failure
            : NDArray.From(inputs[0].Select(x => x + attributes["by"]).ToArray(), [.. inputs[0].Shape]);
        using OnnxModel model = Load(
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

    public static async Task StoppedModel()
    {
        using var scope = new Scope();
        using var typed = new Endless.Model(threads: 1);
        using OnnxRunner runner = typed.Untyped.CreateRunner();
        NDArray<long> endless = NDArray.From([1L << 62]);
        runner.SetInput("turns", endless);
        Func<CancellationToken, Task>[] runs =
        [
            token => Task.Run(() => typed.Run(endless, token), token),
            token => Task.Run(() => typed.Untyped.Run(endless, token), token),
            token => Task.Run(() => runner.Run(token), token),
            token => typed.RunAsync(endless, token),
            token => typed.Untyped.RunAsync(new Named("turns", endless), token),
        ];
        foreach (Func<CancellationToken, Task> run in runs)
        {
            // The model has no event to say that it has begun. Either way, only a stop ends the task.
            using var source = new CancellationTokenSource(TimeSpan.FromMilliseconds(30));
            await Assert.Cancelled(run(source.Token), source.Token);
        }

        NDArray<long> seven = NDArray.From([7L]);
        runner.SetInput("turns", seven);
        runner.Run();
        Assert.Items([7], runner.Output<NDArray<long>>(0));
        Assert.Equal((7, 7), (typed.Run(seven).Total[0], (await typed.RunAsync(seven)).Total[0]));
        Assert.Items([7], (NDArray<long>)(await typed.Untyped.RunAsync(seven))["total"]!);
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

    private static OnnxModel Load(string name, params Named[] options) =>
        OnnxModel.Load(Files.Beside($"{name}.onnx"), options);

    [ModelFile(1, "affine.onnx", AffinePrototype, Plugin = "libferrule_onnx")]
    private sealed class WithPlugin() : TypedModel([]);

    [ModelFile(1, "affine.onnx", AffinePrototype, Plugin = "libaffine_onnx")]
    private sealed class WithAbsentPlugin() : TypedModel([]);

    [ModelFile(1, "pets.onnx", AffinePrototype)]
    private sealed class WithOtherModel() : TypedModel([]);
}
