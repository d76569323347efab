namespace Ferrule;

/// <summary>
/// Runs a model again and again on bound inputs and output buffers. It keeps the model and those
/// arrays alive. Using one runner from two threads at once is an error.
/// </summary>
public sealed class Runner : IDisposable
{
    private readonly Instance _native;

    internal Runner(Instance native) => _native = native;

    /// <summary>Binds an input by position. Each run reads an array's elements anew.</summary>
    public void SetInput(int index, object? value) => _native.Call("set_input", index, value);

    /// <summary>Binds an input by name. Each run reads an array's elements anew.</summary>
    public void SetInput(string name, object? value) => _native.Call("set_input", name, value);

    /// <summary>Has an output, by position, written to a contiguous buffer; null unbinds it.</summary>
    public void SetOutput(int index, NDArray? buffer) => _native.Call("set_output", index, buffer);

    /// <summary>Has an output, by name, written to a contiguous buffer; null unbinds it.</summary>
    public void SetOutput(string name, NDArray? buffer) => _native.Call("set_output", name, buffer);

    /// <summary>Runs the model. Outputs that have no buffer are allocated, whatever their size.</summary>
    public void Run() => _native.Call("run");

    /// <summary>An output of the last run, by position.</summary>
    public T Output<T>(int index) => _native.Call<T>("output", index);

    /// <summary>An output of the last run, by name.</summary>
    public T Output<T>(string name) => _native.Call<T>("output", name);

    /// <summary>Releases the model and the bound arrays.</summary>
    public void Dispose() => _native.Dispose();
}
