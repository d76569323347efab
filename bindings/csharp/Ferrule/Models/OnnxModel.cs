using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule;

/// <summary>A module whose <c>run</c> has named inputs and outputs. It needs the Ferrule.Onnx package.</summary>
public sealed class OnnxModel : Module
{
    internal OnnxModel(Reference reference)
        : base(reference)
    {
    }

    /// <summary>The inputs, in the file's order.</summary>
    public IReadOnlyList<Port> Inputs => Ports("inputs");

    /// <summary>The outputs, in the file's order.</summary>
    public IReadOnlyList<Port> Outputs => Ports("outputs");

    /// <summary>All that the file says of the model: its properties, producer, version and docs.</summary>
    public IReadOnlyDictionary<string, string> Metadata => AskPlugin<IReadOnlyDictionary<string, string>>("metadata");

    /// <summary>Loads a model from a file.</summary>
    /// <param name="path">The file.</param>
    /// <param name="options">
    /// Any of threads, optimize, zipmap, operators, overridable, strict_shapes and outputs, such as
    /// <c>new("threads", 1)</c>.
    /// </param>
    /// <exception cref="FileNotFoundException">There is no such file.</exception>
    /// <exception cref="FerruleException">The file is no model that can be run; the message says why.</exception>
    public static new OnnxModel Load(string path, params Named[] options)
    {
        Module module = Module.Load(path, options);
        if (module is not OnnxModel model)
        {
            module.Dispose();
            throw new FerruleException($"'{path}' is a library, not a model.");
        }

        return model;
    }

    /// <summary>Loads a model from memory, with the options of <see cref="Load"/>, a name and a folder.</summary>
    public static OnnxModel LoadBytes(byte[] data, params Named[] options)
    {
        using Module plugin = Plugin("onnx");
        return plugin.Call<OnnxModel>("load_bytes", [data, .. options]);
    }

    /// <summary>The position of an input.</summary>
    /// <exception cref="FerruleException">No input has that name; the message lists those that exist.</exception>
    public int InputIndex(string name) => AskPlugin<int>("input_index", name);

    /// <summary>The position of an output.</summary>
    /// <exception cref="FerruleException">No output has that name; the message lists those that exist.</exception>
    public int OutputIndex(string name) => AskPlugin<int>("output_index", name);

    /// <summary>Runs the model. Any number of threads may do so at once.</summary>
    /// <param name="inputs">
    /// The inputs in order, the last of which may be <see cref="Named"/>. A <see cref="CancellationToken"/>
    /// after them stops the run between two nodes.
    /// </param>
    /// <returns>The outputs by name: arrays, and for the rest what a dynamic call gives.</returns>
    public IReadOnlyDictionary<string, object?> Run(params object?[]? inputs) =>
        Call<IReadOnlyDictionary<string, object?>>("run", inputs);

    /// <summary>As <see cref="Run"/>, on a worker of <see cref="Runtime.Scheduler"/>.</summary>
    public Task<IReadOnlyDictionary<string, object?>> RunAsync(params object?[]? inputs) =>
        CallAsync<IReadOnlyDictionary<string, object?>>("run", inputs);

    /// <summary>Makes a model that shares this one's weights, and computes only some of its outputs.</summary>
    /// <exception cref="FerruleException">A name is not an output's; the message lists those that are.</exception>
    public OnnxModel Select(params string[] outputs) => AskPlugin<OnnxModel>("select", [outputs]);

    /// <summary>Times each node after a warm-up, and gives them in running order.</summary>
    /// <param name="inputs">The inputs by name.</param>
    /// <param name="repeat">The number of runs to take the mean of.</param>
    public IReadOnlyList<Timing> Profile(IReadOnlyDictionary<string, object?> inputs, int repeat = 1) =>
        Array.ConvertAll(
            AskPlugin<Record[]>("profile", inputs, repeat),
            each => new Timing((string)each["node"]!, (string)each["operator"]!, (double)each["seconds"]!));

    /// <summary>Makes a runner, which binds inputs and output buffers once for many runs.</summary>
    public OnnxRunner CreateRunner() => new(OwnPlugin(), this);

    /// <summary>Makes an independent owner of this model.</summary>
    public new OnnxModel Retain() => (OnnxModel)base.Retain();

    // Only the plug-in that loaded a model knows it.
    private Module OwnPlugin() => Builtins.Call<Module>("ferrule.plugin_of", this);

    private T AskPlugin<T>(string function, params object?[] args)
    {
        using Module plugin = OwnPlugin();
        return plugin.Call<T>(function, [this, .. args]);
    }

    private Port[] Ports(string function) => Array.ConvertAll(AskPlugin<Record[]>(function), port => new Port(
        (string)port["name"]!,
        (string)port["type"]!,
        port["dtype"] is string dtype ? DType.Parse(dtype) : null,
        port["shape"] is object?[] axes
            ? Array.ConvertAll(axes, axis => new Extent(axis as long?, axis as string))
            : null));

    /// <summary>One axis of an input or output: a number, a symbol, or neither.</summary>
    /// <param name="Value">The extent, if it is fixed.</param>
    /// <param name="Symbol">The name of an extent that varies, if it has one.</param>
    public readonly record struct Extent(long? Value, string? Symbol)
    {
        /// <summary>The number, the symbol or a question mark.</summary>
        public override string ToString() => Value is long value ? $"{value}" : Symbol ?? "?";
    }

    /// <summary>An input or an output.</summary>
    /// <param name="Name">The name in the model's file.</param>
    /// <param name="Type">The whole type as text, such as <c>float32[N, 3]</c>.</param>
    /// <param name="DType">The element type, if this is a tensor.</param>
    /// <param name="Shape">The axes, if this is a tensor of a known rank.</param>
    public sealed record Port(string Name, string Type, DType? DType, IReadOnlyList<Extent>? Shape);

    /// <summary>One node of a profile.</summary>
    /// <param name="Node">Its name.</param>
    /// <param name="Operator">Its operator, after optimisation.</param>
    /// <param name="Seconds">Its mean time in a run.</param>
    public sealed record Timing(string Node, string Operator, double Seconds);
}
