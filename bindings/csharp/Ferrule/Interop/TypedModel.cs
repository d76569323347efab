using System.Reflection;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule.Interop;

/// <summary>The base of a generated model class. Any number of threads may run one model at once.</summary>
/// <remarks>
/// The class has a <see cref="ModelFileAttribute"/>, and a private constructor that takes an
/// <see cref="OnnxModel"/>.
/// </remarks>
public abstract class TypedModel : IDisposable
{
    private readonly PackedFunc _run;

    /// <summary>Loads the model from its package.</summary>
    /// <param name="options">The plug-in's options. One that is null keeps its default.</param>
    protected TypedModel(Named[] options)
    {
        string path = PackageFiles.Model(GetType().Assembly, FileOf(GetType()).Name);
        options = Array.FindAll(options, option => option.Value is not null);
        using Module? plugin = OwnPlugin(GetType());
        Untyped = plugin?.Call<OnnxModel>("load", [path, .. options]) ?? OnnxModel.Load(path, options);
        _run = FindRun();
    }

    /// <summary>Takes over a model, which must have the inputs and outputs of this class.</summary>
    protected TypedModel(OnnxModel model)
    {
        Untyped = model;
        _run = FindRun();
    }

    /// <summary>The same model without types: for its inputs, its outputs and runners.</summary>
    public OnnxModel Untyped { get; }

    /// <summary>Closes the model, which is freed after its last run.</summary>
    public void Dispose()
    {
        _run.Dispose();
        Untyped.Dispose();
        GC.SuppressFinalize(this);
    }

    /// <summary>Loads the plug-in that a class's package carries, if it does not use the shared one.</summary>
    internal static Module? OwnPlugin(Type type) =>
        FileOf(type).Plugin is string library ? Module.Load(PackageFiles.Library(type.Assembly, library)) : null;

    /// <summary>Runs the model, and converts its results.</summary>
    protected T Call<T>(ReadOnlySpan<Argument> inputs) => Codec<T>.Take(_run.Invoke(inputs));

    /// <summary>Runs the model until a token stops it.</summary>
    protected T Call<T>(ReadOnlySpan<Argument> inputs, CancellationToken cancellationToken)
    {
        using Stop? stop = Stop.Begin(cancellationToken);
        return Call<T>(inputs);
    }

    /// <summary>Runs the model on a worker.</summary>
    protected Task<T> CallAsync<T>(ReadOnlySpan<Argument> inputs, CancellationToken cancellationToken) =>
        _run.InvokeAsync<T>(inputs, 0, cancellationToken);

    private static ModelFileAttribute FileOf(Type type)
    {
        ModelFileAttribute file = type.GetCustomAttribute<ModelFileAttribute>()
            ?? throw new ArgumentException($"{type} is not a generated class.", nameof(type));
        Library.RequireVersion(file.Version, type.Assembly);
        return file;
    }

    private PackedFunc FindRun()
    {
        try
        {
            return Untyped.Function("run", FileOf(GetType()).Prototype);
        }
        catch
        {
            Untyped.Dispose();
            throw;
        }
    }
}

/// <summary>Marks a generated model class with what it loads.</summary>
/// <param name="version">The version of this interface that the class was generated for.</param>
/// <param name="name">The model's file in the class's package, such as wine.onnx.</param>
/// <param name="prototype">The prototype that the model's run function must have.</param>
[AttributeUsage(AttributeTargets.Class, Inherited = false)]
public sealed class ModelFileAttribute(int version, string name, string prototype) : Attribute
{
    /// <summary>The package's own plug-in, such as libwine_onnx; null for the shared one.</summary>
    public string? Plugin { get; init; }

    internal int Version => version;

    internal string Name => name;

    internal string Prototype => prototype;
}
