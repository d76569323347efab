using System.Diagnostics.CodeAnalysis;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Ferrule.Native;

/// <summary>Finds the native runtime, and the files that packages ship beside it.</summary>
internal static unsafe class Loader
{
    private static readonly object Gate = new();
    private static nint s_runtime;

    /// <summary>The file name of a shared library, given with its lib prefix.</summary>
    public static string FileName(string library) =>
        library + (OperatingSystem.IsWindows() ? ".dll" : OperatingSystem.IsMacOS() ? ".dylib" : ".so");

    /// <summary>The path of a file from runtimes/RID/native in an assembly's package.</summary>
    public static string Find(Assembly assembly, string file) =>
        Folders(assembly).Select(folder => Path.Join(folder, file)).FirstOrDefault(File.Exists)
        ?? throw new FileNotFoundException(
            $"{assembly.GetName().Name} needs {file} for {Platform()}, which is in none of: "
            + string.Join(", ", Folders(assembly).Select(Path.TrimEndingDirectorySeparator).Distinct()),
            file);

    [ModuleInitializer]
    [SuppressMessage("Usage", "CA2255", Justification = "The resolver must precede every import.")]
    internal static void Install() => NativeLibrary.SetDllImportResolver(
        typeof(Loader).Assembly, static (name, _, _) => name == Imports.Library ? Runtime() : 0);

    private static nint Runtime()
    {
        lock (Gate)
        {
            if (s_runtime == 0)
            {
                // Modules bind to the first runtime by its soname, so a second one must not load.
                string file = FileName(Imports.Library);
                nint runtime = AlreadyLoaded(file);
                runtime = runtime != 0 ? runtime : NativeLibrary.Load(Find(typeof(Loader).Assembly, file));
                uint version = ((delegate* unmanaged<uint>)NativeLibrary.GetExport(runtime, "ferrule_abi_version"))();
                s_runtime = version >= Imports.AbiVersion ? runtime : throw new FerruleException(
                    $"This assembly needs ABI version {Imports.AbiVersion}, but the loaded {file} has {version}.");
            }

            return s_runtime;
        }
    }

    private static nint AlreadyLoaded(string file)
    {
        fixed (byte* name = Text.Terminated(file, nameof(file)))
        {
            if (OperatingSystem.IsWindows())
            {
                nint find = NativeLibrary.GetExport(NativeLibrary.Load("kernel32.dll"), "GetModuleHandleA");
                return ((delegate* unmanaged<byte*, nint>)find)(name);
            }

            const int Lazy = 1;
            int noLoad = OperatingSystem.IsMacOS() ? 0x10 : 0x4;
            nint open = NativeLibrary.GetExport(NativeLibrary.GetMainProgramHandle(), "dlopen");
            return ((delegate* unmanaged<byte*, int, nint>)open)(name, Lazy | noLoad);
        }
    }

    private static IEnumerable<string> Folders(Assembly assembly)
    {
        // An assembly in a single-file application has no location.
        string home = Path.GetDirectoryName(assembly.Location) ?? AppContext.BaseDirectory;
        string natives = Path.Join("runtimes", Platform(), "native");
        string probed = AppContext.GetData("NATIVE_DLL_SEARCH_DIRECTORIES") as string ?? "";
        return
        [
            Path.Join(home, natives),
            home,
            .. probed.Split(Path.PathSeparator, StringSplitOptions.RemoveEmptyEntries),
            Path.Join(AppContext.BaseDirectory, natives),
            AppContext.BaseDirectory,
        ];
    }

    private static string Platform()
    {
        string system = OperatingSystem.IsWindows() ? "win" : OperatingSystem.IsMacOS() ? "osx" : "linux";
        return $"{system}-{RuntimeInformation.ProcessArchitecture.ToString().ToLowerInvariant()}";
    }
}
