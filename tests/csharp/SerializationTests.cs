using System.IO.Compression;
using static Ferrule.Tests.NDArrayTests;
using static Fixture.FixtureModule;

namespace Ferrule.Tests;

internal static class SerializationTests
{
    public static void ArraysAndCollectionsComeBack()
    {
        using var scope = new Scope();
        NDArray<float> back = Again(Counting(2, 3)[.., Slice.Flip].ReadOnly());
        Assert.Equal("float32[2, 3] {2, 1, 0, 5, 4, 3}", $"{back}");
        Assert.True(back.IsContiguous && !back.IsReadOnly);
        Assert.Items(["", "😀"], Again(NDArray.From(["", "😀"])));
        Assert.Items(["a", "b"], Again(new[] { "a", "b" }));
        Assert.Equal(null, Again<object?>(null));

        Dictionary<string, (ulong, byte[], double?)> map = new() { ["é"] = (ulong.MaxValue, [0, 255], null) };
        Assert.Equal(map, Again(map));
    }

    public static void ModulesAndFunctionsComeBackInAnotherProcess()
    {
        using PackedFunc add = Files.Dynamic.Function("add");
        byte[] stored = Runtime.Serialize((Files.Dynamic, add));
        Assert.Equal("fixture 42", Child.Run(CallStored, Convert.ToHexString(stored)));
    }

    public static void ModelRunsWithoutItsFiles()
    {
        byte[] stored;
        using (var folder = new TemporaryFolder())
        {
            File.Copy(Files.Beside("external.onnx"), folder["m.onnx"]);
            File.Copy(Files.Beside("external.data"), folder["external.data"]);
            using OnnxModel original = OnnxModel.Load(folder["m.onnx"]);
            stored = Runtime.Serialize(original);
        }

        using var model = (OnnxModel)Runtime.Deserialize<object>(stored);
        Assert.Items([1, 3], (NDArray<float>)model.Run(Counting(1, 2))["y"]!);
        Assert.Equal("x", model.Inputs.Single().Name);

        // An equal copy is the same native model, with an owner of its own.
        var before = Collected.Live();
        using (Runtime.Deserialize<OnnxModel>(stored))
        {
            Assert.Equal(before, Runtime.Live());
        }

        Assert.True(!model.IsClosed);
    }

    public static void TypedModelComesBackAsItsClass()
    {
        using var scope = new Scope();
        using var original = new Affine.Model(threads: 1);
        using Affine.Model back = Again(original);
        Assert.Items([1, 3], back.Run(Counting(1, 2)).Y);
        Assert.Items([1, 3], Again(new[] { original }).Single().Run(Counting(1, 2)).Y);
        Assert.Throws<FerruleException>(() => Runtime.Deserialize<Pets.Model>(Runtime.Serialize(original)), "input.1");
    }

    public static void TypedModelBringsItsPackagesOwnPlugin()
    {
        using var folder = new TemporaryFolder();
        foreach (string file in Directory.GetFiles(AppContext.BaseDirectory))
        {
            File.Copy(file, folder[Path.GetFileName(file).Replace("libferrule_onnx", "libown_onnx")]);
        }

        using var original = new Affine.Model();
        string stored = Convert.ToHexString(Runtime.Serialize(new[] { original }));
        Assert.Equal("y", Child.RunFrom(folder["Ferrule.Tests.dll"], RestoreWithOwnPlugin, stored));
    }

    public static void StreamsNeedNotSeek()
    {
        using NDArray<float> ramp = Ramp(1_000_000);
        using var packed = new MemoryStream();
        using (var zip = new GZipStream(packed, CompressionLevel.NoCompression, leaveOpen: true))
        {
            Runtime.Serialize(ramp, zip);
        }

        packed.Position = 0;
        using var unzip = new GZipStream(packed, CompressionMode.Decompress);
        using NDArray<float> back = Runtime.Deserialize<NDArray<float>>(unzip);
        Assert.True(back.SequenceEqual(ramp));

        using var plain = new MemoryStream([9, .. Runtime.Serialize("text")]) { Position = 1 };
        Assert.Equal("text", Runtime.Deserialize<string>(plain));
    }

    public static void PythonReadsAndWritesTheSameBytes()
    {
        const string Doubling = """
            import sys, ferrule, numpy
            values = numpy.asarray(ferrule.deserialize(bytes.fromhex(sys.argv[1])))
            print(bytes(ferrule.serialize(2 * values)).hex())
            """;
        using var scope = new Scope();
        string answer = Child.Python("-c", Doubling, Convert.ToHexString(Runtime.Serialize(Counting(3))));
        Assert.Items([0, 2, 4], Runtime.Deserialize<NDArray<float>>(Convert.FromHexString(answer)));
    }

    public static void WhatCannotBeStoredIsRefused()
    {
        using var tracker = new Fixture.Tracker();
        Assert.Throws<ArgumentException>(() => Runtime.Serialize(tracker), "Tracker");
        Assert.Throws<ArgumentException>(() => Runtime.Serialize((long x) => x));
        NDArray<float> closed = Ramp(1);
        closed.Dispose();
        Assert.Throws<ObjectDisposedException>(() => Runtime.Serialize(closed));
    }

    public static void DamagedDataIsRefused()
    {
        using NDArray<float> ramp = Ramp(3);
        byte[] stored = Runtime.Serialize(("text", ramp));
        for (int size = 0; size < stored.Length; size++)
        {
            Assert.Throws<ArgumentException>(() => Runtime.Deserialize<object>(stored.AsSpan(0, size)));
        }

        Assert.Throws<InvalidCastException>(() => Runtime.Deserialize<string>(stored));
    }

    [Full]
    public static void MoreThanTwoGibibytesGoThroughAFile()
    {
        using var folder = new TemporaryFolder();
        using FileStream file = File.Create(folder["large"]);
        using (NDArray<byte> large = NDArray.Zeros<byte>((1L << 31) + 8))
        {
            large[^1] = 7;
            Assert.Throws<ArgumentException>(() => Runtime.Serialize(large), "stream");
            Runtime.Serialize(large, file);
        }

        file.Position = 0;
        using NDArray<byte> back = Runtime.Deserialize<NDArray<byte>>(file);
        Assert.Equal(((1L << 31) + 8, 7), (back.Size, back[^1]));
    }

    private static T Again<T>(T value) => Runtime.Deserialize<T>(Runtime.Serialize(value));

    private static void CallStored(string[] args)
    {
        (Module module, PackedFunc add) = Runtime.Deserialize<(Module, PackedFunc)>(Convert.FromHexString(args[0]));
        Console.WriteLine($"{module.Name} {add.Call(40, 2)}");
    }

    private static void RestoreWithOwnPlugin(string[] args)
    {
        byte[] stored = Convert.FromHexString(args[0]);
        Assert.Throws<FerruleException>(() => Runtime.Deserialize<object>(stored), "plug-in");
        Console.WriteLine(Runtime.Deserialize<WithOwnPlugin[]>(stored)[0].Untyped.Outputs[0].Name);
    }

    [Interop.ModelFile(1, "affine.onnx", ModelTests.AffinePrototype, Plugin = "libown_onnx")]
    private sealed class WithOwnPlugin : Interop.TypedModel
    {
        internal WithOwnPlugin(OnnxModel model)
            : base(model)
        {
        }
    }
}
