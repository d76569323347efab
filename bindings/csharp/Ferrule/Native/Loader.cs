using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Ferrule.Native;

/// <summary>Loads the native runtime, once in a process.</summary>
internal static unsafe class Loader
{
    private static readonly object Gate = new();
    private static nint s_runtime;
    private static volatile bool s_offeredPlugins;

    [ModuleInitializer]
    [SuppressMessage("Usage", "CA2255", Justification = "The resolver must precede every import.")]
    internal static void Install() => NativeLibrary.SetDllImportResolver(
        typeof(Loader).Assembly, static (name, _, _) => name == Imports.Library ? Runtime() : 0);

    /// <summary>Precedes what may need a plug-in, which a runtime that another host loaded would not find.</summary>
    public static void OfferPlugins()
    {
        if (!s_offeredPlugins)
        {
            if (PackageFiles.FolderOf(typeof(Loader).Assembly, Imports.Library) is string folder)
            {
                Builtins.Invoke("ferrule.add_plugin_folder", folder);
            }

            s_offeredPlugins = true;
        }
    }

    private static nint Runtime()
    {
        lock (Gate)
        {
            if (s_runtime == 0)
            {
                // Modules bind to the first runtime by its name, so a second one must not load.
                string file = PackageFiles.FileName(Imports.Library);
                nint runtime = Interposed() is not 0 and nint global ? global : AlreadyLoaded(file);
                if (runtime == 0)
                {
                    runtime = NativeLibrary.Load(PackageFiles.Library(typeof(Loader).Assembly, Imports.Library));
                }

                uint version = ((delegate* unmanaged<uint>)NativeLibrary.GetExport(runtime, "ferrule_abi_version"))();
                s_runtime = version >= Imports.AbiVersion ? runtime : throw new FerruleException(
                    $"This assembly needs ABI version {Imports.AbiVersion}, but the loaded {file} has {version}.");
                Unloading.AtExit(Exit.Begin);
            }

            return s_runtime;
        }
    }

    /// <summary>On Linux, modules bind to a runtime that the host program links, whatever its name.</summary>
    private static nint Interposed()
    {
        nint program = OperatingSystem.IsLinux() ? NativeLibrary.GetMainProgramHandle() : 0;
        return program != 0 && NativeLibrary.TryGetExport(program, "ferrule_abi_version", out _) ? program : 0;
    }

    private static nint AlreadyLoaded(string file)
    {
        // macOS knows a loaded library by its install name.
        fixed (byte* name = Text.Terminated(OperatingSystem.IsMacOS() ? $"@rpath/{file}" : file, nameof(file)))
        {
            if (OperatingSystem.IsWindows())
            {
                nint find = NativeLibrary.GetExport(NativeLibrary.Load("kernel32.dll"), "GetModuleHandleA");
                return ((delegate* unmanaged<byte*, nint>)find)(name);
            }

            // RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD, in each system's numbers.
            int flags = OperatingSystem.IsMacOS() ? 0x1 | 0x4 | 0x10 : 0x1 | 0x0 | 0x4;
            nint open = NativeLibrary.GetExport(NativeLibrary.GetMainProgramHandle(), "dlopen");
            return ((delegate* unmanaged<byte*, int, nint>)open)(name, flags);
        }
    }
}
