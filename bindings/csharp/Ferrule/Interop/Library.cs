using System.Reflection;
using System.Runtime.CompilerServices;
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
    private readonly List<Type> _required = [];

    // Each tells a class or exception its native type.
    private readonly List<Action<Module>> _binders = [];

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
            library.Add(Objects.Generated(type)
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
        where T : NativeObject => Add(new GeneratedClass(key, typeof(T), wrap) { Library = this });

    /// <summary>Says that another package's class is used here, so that its library loads first.</summary>
    public void Requires<T>()
        where T : NativeObject => _required.Add(typeof(T));

    /// <summary>Defines a class of exceptions, made from a message and an inner exception.</summary>
    public void Exception(string key, Func<string, Exception?, Exception> create) =>
        Add(key, new GeneratedException(create));

    /// <summary>Defines a virtual method of a class that is defined already.</summary>
    /// <param name="method">The method.</param>
    /// <param name="twin">The function that runs the class's own code.</param>
    /// <param name="bind">Makes a delegate of an object's method.</param>
    /// <param name="run">Calls an object's method.</param>
    public static void Virtual<T>(Function method, Function twin, Func<T, Delegate> bind, Run<T> run)
        where T : Instance
    {
        method.Base = twin;
        Objects.Generated(typeof(T))!.Virtuals.Add(
            new Virtual(method, self => bind((T)self), (self, args) => run((T)self, args)));
    }

    /// <summary>Gives a method that has no twin the one of the inherited virtual method with that prototype.</summary>
    public static void Redeclared<T>(Function method, string prototype)
        where T : Instance => method.Base = HostClass.Virtuals(typeof(T))
            .First(each => each.Method.Prototypes.Contains(prototype)).Method.Base;

    /// <summary>Ends each constructor of T, so that C++ calls the overrides of a subclass's object.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void Attach<T>(T self)
        where T : Instance
    {
        if (self.GetType() != typeof(T))
        {
            HostClass.Attach(self, HostClass.Overrides);
        }
    }

    /// <summary>Defines an enum, by each member's native name and its number in the wrapper.</summary>
    public void Enum<T>(string key, (string Name, long Number)[] members)
        where T : struct, Enum => Define<T>(key, new Members(key, members));

    /// <summary>As <see cref="Enum{T}"/>, for an enum whose values are unions of its members.</summary>
    public void Flags<T>(string key, (string Name, long Number)[] members)
        where T : struct, Enum => Define<T>(key, new Members(key, members, flags: true));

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
        _required.ForEach(static type => Objects.Generated(type)?.Library?.Load());
        using Module module = _open();
        lock (_unbound)
        {
            var found = new List<PackedFunc>();
            try
            {
                _unbound.ForEach(function => found.Add(function.Find(module)));
                _binders.ForEach(bind => bind(module));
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

    private void Define<T>(string key, Members members) =>
        Codec<T>.Define(new EnumCodec<T>(new Enumeration(members, () => FindType(key))));

    private void Add(GeneratedClass generated)
    {
        Objects.Register(generated);
        Add(generated.Key, generated);
    }

    private void Add<T>(string key, T generated)
        where T : class
    {
        Classes<T>.Register(key, generated);
        lock (_unbound)
        {
            _binders.Add(module => Classes<T>.Bind(module.TypeId(key), generated));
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
