using System.Collections;
using System.Reflection;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule.Interop;

/// <summary>The model behind one object of a generated model class.</summary>
public sealed class LoadedModel : IDisposable
{
    private readonly PackedFunc _run;

    /// <summary>Loads a model from its package.</summary>
    /// <param name="version">The <see cref="Library.Version"/> that the wrapper was generated for.</param>
    /// <param name="assembly">The wrapper's assembly, in whose package the model lies.</param>
    /// <param name="file">The model's file, such as wine.onnx.</param>
    /// <param name="ownPlugin">The package's own plug-in, such as libwine_onnx; null for the shared one.</param>
    /// <param name="prototype">The prototype that the model's run function must have.</param>
    /// <param name="options">The plug-in's options. One that is null keeps its default.</param>
    public LoadedModel(
        int version, Assembly assembly, string file, string? ownPlugin, string prototype, Named[] options)
    {
        Library.RequireVersion(version, assembly);
        options = Array.FindAll(options, option => option.Value is not null);
        string path = Loader.Find(assembly, file);
        if (ownPlugin is not null)
        {
            string pluginPath = Loader.Find(assembly, Loader.FileName(ownPlugin));
            using Module plugin = Module.Load(pluginPath);
            Module = plugin.Call<Module>("load", [path, .. options]).LoadedBy(pluginPath);
        }
        else
        {
            Module = Module.Load(path, options);
        }

        try
        {
            _run = Module.Function("run", prototype);
        }
        catch
        {
            Module.Dispose();
            throw;
        }
    }

    /// <summary>The model, which this object owns.</summary>
    public Module Module { get; }

    /// <summary>Disposes the arrays in a model's outputs, at any depth.</summary>
    public static void DisposeOutputs(object?[] outputs)
    {
        foreach (object? output in outputs)
        {
            if (output is NativeObject native)
            {
                native.Dispose();
            }
            else if (output is IDictionary map)
            {
                DisposeOutputs([.. map.Values.OfType<object>()]);
            }
            else if (output is object?[] list)
            {
                DisposeOutputs(list);
            }
        }
    }

    /// <summary>Runs the model, and converts its results.</summary>
    public T Run<T>(ReadOnlySpan<Argument> inputs) => Converter<T>.Take(_run.Invoke(inputs, []));

    /// <summary>Closes the model, which is freed after its last run.</summary>
    public void Dispose()
    {
        _run.Dispose();
        Module.Dispose();
    }
}
