using Ferrule.Native;

namespace Ferrule;

// What a module has when it is a model. The plug-in that loaded it does the work.
public sealed partial class Module
{
    // The library of a package's own plug-in, which alone knows this model; else null.
    private string? _pluginPath;

    /// <summary>A model's inputs, in the file's order.</summary>
    public IReadOnlyList<Port> Inputs => Ports("inputs");

    /// <summary>A model's outputs, in the file's order.</summary>
    public IReadOnlyList<Port> Outputs => Ports("outputs");

    /// <summary>Loads an ONNX model from memory, with the options of <see cref="Load"/>.</summary>
    public static Module LoadBytes(byte[] data, params Named[] options)
    {
        using Module plugin = Plugin("onnx");
        return plugin.Call<Module>("load_bytes", [data, .. options]);
    }

    /// <summary>The position of a model's input.</summary>
    /// <exception cref="FerruleException">No input has that name; the message lists those that exist.</exception>
    public int InputIndex(string name) => AskPlugin<int>("input_index", name);

    /// <summary>The position of a model's output.</summary>
    /// <exception cref="FerruleException">No output has that name; the message lists those that exist.</exception>
    public int OutputIndex(string name) => AskPlugin<int>("output_index", name);

    /// <summary>Runs a model. Any number of threads may do so at once.</summary>
    /// <param name="inputs">The inputs in order, the last of which may be <see cref="Named"/>.</param>
    /// <returns>The outputs by name: arrays, and for the rest what a dynamic call gives.</returns>
    public IReadOnlyDictionary<string, object?> Run(params object?[]? inputs) =>
        Call<IReadOnlyDictionary<string, object?>>("run", inputs);

    /// <summary>Makes a runner, which binds a model's inputs and output buffers once for many runs.</summary>
    public Runner CreateRunner() => new(AskPlugin<Instance>("Runner"));

    /// <summary>A model as one self-contained file, for <see cref="LoadBytes"/>.</summary>
    public byte[] ToBytes() => AskPlugin<byte[]>("serialize");

    internal static Module Plugin(string format) => Builtins.Call<Module>("ferrule.plugin", format);

    internal Module LoadedBy(string? pluginPath)
    {
        _pluginPath = pluginPath;
        return this;
    }

    private T AskPlugin<T>(string function, params object?[] args)
    {
        using Module plugin = _pluginPath is null ? Plugin("onnx") : Load(_pluginPath);
        return plugin.Call<T>(function, [this, .. args]);
    }

    private Port[] Ports(string function) => Array.ConvertAll(AskPlugin<Record[]>(function), Port.From);
}
