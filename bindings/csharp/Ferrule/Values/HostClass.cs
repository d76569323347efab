using System.Collections.Concurrent;
using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>A virtual method of a generated class.</summary>
/// <param name="Method">The native method.</param>
/// <param name="Bind">Makes a delegate of an object's method, which shows whose code that is.</param>
/// <param name="Run">Calls an object's method.</param>
internal sealed record Virtual(Function Method, Func<Instance, Delegate> Bind, Run<Instance> Run)
{
    public string ShortName { get; } = Method.Name[(Method.Name.LastIndexOf('.') + 1)..];
}

/// <summary>Makes a program's own subclass known to the runtime, as in docs/internals/signature.md.</summary>
/// <remarks>
/// The object owns its instance, which refers back to it weakly. While C++ holds the instance, the
/// runtime has a box that refers to the object strongly.
/// </remarks>
internal static class HostClass
{
    // A class's objects hold its native side, so that nothing stays alive after the last of them.
    private static readonly TypeTable<ConcurrentDictionary<uint, WeakReference<Instance>>> Known = new();

    /// <summary>Gives an object's overrides, by their names or prototypes.</summary>
    public delegate IEnumerable<(string Key, Run<Instance> Run)> Finder(Instance self);

    /// <summary>Has C++ call a new object's overrides, or closes it.</summary>
    public static void Attach(Instance self, Finder find)
    {
        try
        {
            DeclaredType type = DeclaredType.Of(self) ?? throw new ArgumentException("An opaque object has no class.");
            var subclasses = Known.GetOrAdd(self.GetType(), static _ => new());
            if (!subclasses.TryGetValue(type.Id, out WeakReference<Instance>? known)
                || !known.TryGetTarget(out Instance? subclass))
            {
                subclass = Define(type, find(self));
                subclasses[type.Id] = new WeakReference<Instance>(subclass);
            }

            using Value host = Contexts.Box(self, weak: true);
            using Hazard hazard = self.Protect();
            Builtins.Apply("ferrule.attach", [self.Borrowed, subclass.Borrowed, host]);
            self.Subclass = subclass;
        }
        catch
        {
            self.Dispose();
            throw;
        }
    }

    /// <summary>The virtual methods of the generated classes that a type is or extends, nearest first.</summary>
    public static IEnumerable<Virtual> Virtuals(Type? type) =>
        Objects.Generated(type) is { } nearest ? nearest.Virtuals.Concat(Virtuals(nearest.Type.BaseType)) : [];

    /// <summary>Finds what overrides generated methods. The runtime wants all of a name's overloads, or none.</summary>
    public static IEnumerable<(string Key, Run<Instance> Run)> Overrides(Instance self)
    {
        return Virtuals(self.GetType())
            .GroupBy(each => each.ShortName)
            .Where(overloads => overloads.Any(each => IsOwn(each.Bind(self).Method.DeclaringType!)))
            .SelectMany(overloads => overloads)
            .SelectMany(each => each.Method.Prototypes.Select(prototype => (prototype, each.Run)));

        static bool IsOwn(Type type) => Objects.Generated(type)?.Type != type;
    }

    private static Instance Define(DeclaredType type, IEnumerable<(string Key, Run<Instance> Run)> overrides)
    {
        var functions = new Dictionary<object, object?>();
        try
        {
            foreach ((string key, Run<Instance> run) in overrides)
            {
                functions.Add(key, Export(new Override(run)));
            }

            using PackedFunc hold = Export(new Holder());
            return Codec<Instance>.Take(Builtins.Pass(
                "ferrule.subclass", [Argument.Scalar((long)type.Id), Argument.Handle(hold), Argument.Of(functions)]));
        }
        finally
        {
            Fields.Dispose([functions]);
        }

        static PackedFunc Export(Callback callback) => new(new Reference(callback.Export(), null));
    }

    private sealed class Override(Run<Instance> run) : Callback(null)
    {
        protected override Value Call(ReadOnlySpan<Value> args) => Contexts.Find(args[0].Object) is Instance self
            ? run(self, new Items(args[1..], 1, null)).ToOwned(0)
            : throw new ObjectDisposedException(nameof(Instance), "The subclass's object has been collected.");
    }

    private sealed class Holder() : Callback(null)
    {
        protected override Value Call(ReadOnlySpan<Value> args) =>
            Contexts.Find(args[0].Object) is Instance self ? Contexts.Box(self) : default;
    }
}
