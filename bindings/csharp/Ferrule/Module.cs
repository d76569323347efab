using System.Text.Json;
using Ferrule.Interop;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule;

/// <summary>A set of named functions: a shared library, or a model.</summary>
public unsafe class Module : NativeObject
{
    private Description? _description;

    internal Module(Reference reference)
        : base(reference, Tag.Module)
    {
    }

    /// <summary>The name that the module gives itself.</summary>
    public string Name => Describe().Name;

    /// <summary>The names of the functions, with members as <c>Class.member</c>.</summary>
    public IReadOnlyList<string> FunctionNames => Describe().FunctionNames;

    /// <summary>The module's types and functions, as JSON.</summary>
    public string Signature => PackedFunc.SignatureOf(this);

    /// <summary>Loads a module's shared library, or a model as an <see cref="OnnxModel"/>.</summary>
    /// <param name="path">The file.</param>
    /// <param name="options">A model's options, such as <c>new("threads", 1)</c>.</param>
    /// <exception cref="FileNotFoundException">There is no such file.</exception>
    /// <exception cref="FerruleException">The file cannot be loaded; the message says why.</exception>
    public static Module Load(string path, params Named[] options)
    {
        byte[] file = Text.Terminated(path, nameof(path));
        Loader.OfferPlugins();
        using Value map = options.Length == 0
            ? default
            : Codec<Dictionary<object, object?>>.Write(
                options.ToDictionary(object (each) => each.Name, each => each.Value), 0);
        Value result;
        return Codec<Module>.Take(Imports.ferrule_module_load(file, map.Object, &result), &result);
    }

    /// <summary>Finds a function. It may outlive this module, and is the caller's to dispose.</summary>
    /// <exception cref="FerruleException">No function has that name.</exception>
    public PackedFunc Function(string name) => Function(name, null);

    /// <summary>Calls a function by name, as <see cref="PackedFunc.Call(object[])"/> does.</summary>
    public object? Call(string name, params object?[]? args) => Call<object?>(name, args);

    /// <summary>Calls a function by name, as <see cref="PackedFunc.Call{T}(object[])"/> does.</summary>
    public T Call<T>(string name, params object?[]? args)
    {
        using PackedFunc function = Function(name);
        return function.Call<T>(args);
    }

    /// <summary>Calls a function by name, as <see cref="PackedFunc.CallAsync(object[])"/> does.</summary>
    public Task<object?> CallAsync(string name, params object?[]? args) => CallAsync<object?>(name, args);

    /// <summary>Calls a function by name, as <see cref="PackedFunc.CallAsync{T}(object[])"/> does.</summary>
    public Task<T> CallAsync<T>(string name, params object?[]? args)
    {
        using PackedFunc function = Function(name);
        return function.CallAsync<T>(args);
    }

    /// <summary>Makes an independent owner of this module.</summary>
    public Module Retain() => Codec<Module>.Take(ToOwned());

    internal static Module Plugin(string format)
    {
        Loader.OfferPlugins();
        return Builtins.Call<Module>("ferrule.plugin", format);
    }

    internal PackedFunc Function(string name, string? prototype)
    {
        byte[] wanted = Text.Terminated(name, nameof(name));
        byte[]? exactly = prototype is null ? null : Text.Terminated(prototype, nameof(prototype));
        using Hazard hazard = Protect();
        Value result;
        int status = Imports.ferrule_module_function(hazard.Pointer, wanted, exactly, &result);
        return new PackedFunc(new Reference(Errors.Check(status, &result), null));
    }

    /// <summary>The type that this module declares under a key, or 0.</summary>
    internal uint TypeId(string key)
    {
        using Hazard hazard = Protect();
        return Imports.ferrule_module_type(hazard.Pointer, Text.Terminated(key, nameof(key)));
    }

    // A type takes up to three levels of JSON for each level of its own.
    internal JsonDocument ParseSignature() =>
        JsonDocument.Parse(Signature, new JsonDocumentOptions { MaxDepth = 4 * Imports.MaxNesting });

    private Description Describe() => IsClosed ? throw ClosedError() : _description ??= new Description(this);

    /// <summary>The parts of the signature that have properties of their own.</summary>
    private sealed class Description
    {
        public Description(Module module)
        {
            using JsonDocument document = module.ParseSignature();
            JsonElement[] functions = [.. document.RootElement.GetProperty("functions").EnumerateArray()];
            Name = NameOf(document.RootElement);
            FunctionNames = [.. functions.Select(NameOf).Distinct()];
        }

        public string Name { get; }

        public IReadOnlyList<string> FunctionNames { get; }

        private static string NameOf(JsonElement entry) => entry.GetProperty("name").GetString()!;
    }
}
