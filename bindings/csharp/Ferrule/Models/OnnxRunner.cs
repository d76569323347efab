namespace Ferrule;

/// <summary>
/// Runs a model again and again on bound inputs and output buffers. It keeps the model and those
/// arrays alive. Using one runner from two threads at once is an error.
/// </summary>
public sealed class OnnxRunner : IDisposable
{
    private readonly Module _plugin;
    private readonly Instance _native;
    private readonly PackedFunc _run;

    /// <summary>Takes over the plug-in that loaded the model.</summary>
    internal OnnxRunner(Module plugin, OnnxModel model)
    {
        _plugin = plugin;
        _native = plugin.Call<Instance>("Runner", model);
        _run = plugin.Function("Runner.run");
    }

    /// <summary>Binds an input by position. Each run reads an array's elements anew.</summary>
    public void SetInput(int index, object? value) => _plugin.Call("Runner.set_input", _native, index, value);

    /// <summary>Binds an input by name. Each run reads an array's elements anew.</summary>
    public void SetInput(string name, object? value) => _plugin.Call("Runner.set_input", _native, name, value);

    /// <summary>Has an output, by position, written to a contiguous buffer; null unbinds it.</summary>
    public void SetOutput(int index, NDArray? buffer) => _plugin.Call("Runner.set_output", _native, index, buffer);

    /// <summary>Has an output, by name, written to a contiguous buffer; null unbinds it.</summary>
    public void SetOutput(string name, NDArray? buffer) => _plugin.Call("Runner.set_output", _native, name, buffer);

    /// <summary>Runs the model. Outputs that have no buffer are allocated, whatever their size.</summary>
    public void Run() => _run.Invoke([Interop.Argument.Handle(_native)]).Dispose();

    /// <summary>Runs the model until a token stops it, between two nodes.</summary>
    public void Run(CancellationToken cancellationToken) => Runtime.WithCancellation(Run, cancellationToken);

    /// <summary>An output of the last run, by position.</summary>
    public T Output<T>(int index) => _plugin.Call<T>("Runner.output", _native, index);

    /// <summary>An output of the last run, by name.</summary>
    public T Output<T>(string name) => _plugin.Call<T>("Runner.output", _native, name);

    /// <summary>Every output of the last run, by name.</summary>
    public IReadOnlyDictionary<string, object?> Results() =>
        _plugin.Call<IReadOnlyDictionary<string, object?>>("Runner.results", _native);

    /// <summary>Releases the model and the bound arrays.</summary>
    public void Dispose()
    {
        _native.Dispose();
        _run.Dispose();
        _plugin.Dispose();
    }
}
