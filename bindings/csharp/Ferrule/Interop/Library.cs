using System.Reflection;
using Ferrule.Native;
using Ferrule.Values;

namespace Ferrule.Interop;

/// <summary>
/// The shared library behind a generated wrapper. This namespace is for generated code alone; it
/// only grows, and its version rises when it does.
/// </summary>
/// <remarks>
/// The library loads on the first call, so that a failure is an ordinary exception from that call
/// and not a TypeInitializationException.
/// </remarks>
public sealed class Library
{
    /// <summary>The newest version of this interface. Older wrappers keep working.</summary>
    private const int Version = 2;

    private readonly int _version;
    private readonly Assembly _assembly;
    private readonly Func<Module> _open;
    private readonly List<Function> _unbound = [];
    private readonly List<GeneratedClass> _classes = [];

    private Library(int version, Assembly assembly, Func<Module> open)
    {
        _version = version;
        _assembly = assembly;
        _open = open;
    }

    /// <summary>Describes a library without loading it.</summary>
    /// <param name="version">The version of this interface that the wrapper was generated for.</param>
    /// <param name="assembly">The wrapper's assembly, in whose package the library lies.</param>
    /// <param name="name">The library's file name without its extension, such as libimaging.</param>
    /// <param name="classes">The classes of a wrapper of version 1, which does not call <see cref="Class{T}"/>.</param>
    public static Library File(int version, Assembly assembly, string name, params Type[] classes)
    {
        var library = new Library(version, assembly, () => Module.Load(
            PackageFiles.Library(assembly, name),
            PackageFiles.Resources(assembly) is string folder ? [new Named("resources", folder)] : []));
        foreach (Type type in classes)
        {
            library.Add(type, Objects.Generated(type)
                ?? throw new ArgumentException($"{type} is not a generated class.", nameof(classes)));
        }

        return library;
    }

    /// <summary>Describes the eager operators of the plug-in for a file format.</summary>
    public static Library Operators(int version, Assembly assembly, string format) => new(version, assembly, () =>
    {
        using Module plugin = Module.Plugin(format);
        return plugin.Call<Module>("ops");
    });

    /// <summary>Declares a function. With several prototypes, each call chooses among them.</summary>
    public Function Function(string name, params string[] prototypes)
    {
        var function = new Function(this, name, prototypes);
        lock (_unbound)
        {
            _unbound.Add(function);
        }

        return function;
    }

    /// <summary>Defines a class, which then stands for its native type.</summary>
    public void Class<T>(string key, Func<Reference, T> wrap)
        where T : NativeObject => Add(typeof(T), new GeneratedClass(key, wrap));

    /// <summary>Defines an enum, by each member's native name and its number in the wrapper.</summary>
    public void Enum<T>(string key, (string Name, long Number)[] members)
        where T : struct, Enum =>
        Codec<T>.Define(new EnumCodec<T>(new Enumeration(new Members(key, members), () => FindType(key))));

    internal static void RequireVersion(int version, Assembly assembly)
    {
        if (version > Version)
        {
            throw new FerruleException(
                $"{assembly.GetName().Name} was generated for version {version} of Ferrule.Interop, but "
                + $"this runtime has version {Version}. Update the Ferrule package.");
        }
    }

    /// <summary>Binds every function or none, so that a stale wrapper fails whatever is called.</summary>
    internal void Load()
    {
        RequireVersion(_version, _assembly);
        using Module module = _open();
        lock (_unbound)
        {
            var found = new List<PackedFunc>();
            try
            {
                _unbound.ForEach(function => found.Add(function.Find(module)));
                _classes.ForEach(each => Objects.Bind(module.TypeId(each.Key), each));
                if (_version == 1)
                {
                    FirstVersion.MendEnums(this, _assembly, module, _unbound);
                }

                for (int i = 0; i < found.Count; i++)
                {
                    _unbound[i].Bind(found[i]);
                }

                _unbound.Clear();
            }
            finally
            {
                found.ForEach(function => function.Dispose());
            }
        }
    }

    private void Add(Type type, GeneratedClass generated)
    {
        Objects.Register(type, generated);
        lock (_unbound)
        {
            _classes.Add(generated);
        }
    }

    private DeclaredType FindType(string key)
    {
        Load();
        using Module module = _open();
        return module.TypeId(key) is not 0 and uint id ? DeclaredType.Of(id) : throw new FerruleException(
            $"The module {module.Name} has no type {key}. Generate {_assembly.GetName().Name} again.");
    }
}
