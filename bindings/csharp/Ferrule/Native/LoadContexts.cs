using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

namespace Ferrule.Native;

/// <summary>Finds the files of an assembly that came from a stream, which only its load context knows of.</summary>
internal static unsafe class LoadContexts
{
    private const int LongestPath = 32768;

    private static readonly ConditionalWeakTable<AssemblyLoadContext, string> Folders = [];

    /// <summary>The folder in which an assembly's load context last found a library.</summary>
    public static string? FolderOf(Assembly assembly) =>
        Asked(assembly) is { } context && Folders.TryGetValue(context, out string? folder) ? folder : null;

    /// <summary>Has the load context load a library, and gives its path if it did.</summary>
    public static string? Find(Assembly assembly, string library)
    {
        if (Asked(assembly) is not { } context
            || !NativeLibrary.TryLoad(library, assembly, null, out nint handle)
            || PathOf(handle) is not string path)
        {
            return null;
        }

        Folders.AddOrUpdate(context, Path.GetDirectoryName(Path.GetFullPath(path))!);
        return path;
    }

    private static AssemblyLoadContext? Asked(Assembly assembly) =>
        assembly.Location.Length == 0 ? AssemblyLoadContext.GetLoadContext(assembly) : null;

    private static string? PathOf(nint library)
    {
        if (OperatingSystem.IsWindows())
        {
            nint find = NativeLibrary.GetExport(NativeLibrary.Load("kernel32.dll"), "GetModuleFileNameW");
            fixed (char* path = new char[LongestPath])
            {
                int length = ((delegate* unmanaged<nint, char*, int, int>)find)(library, path, LongestPath);
                return length == 0 ? null : new string(path, 0, length);
            }
        }

        // A Dl_info, which starts with the path.
        nint* info = stackalloc nint[4];
        nint describe = NativeLibrary.GetExport(NativeLibrary.GetMainProgramHandle(), "dladdr");
        bool exports = NativeLibrary.TryGetExport(library, "ferrule_module_entry", out nint address)
            || NativeLibrary.TryGetExport(library, "ferrule_abi_version", out address);
        return exports && ((delegate* unmanaged<nint, nint*, int>)describe)(address, info) != 0
            ? Marshal.PtrToStringUTF8(info[0])
            : null;
    }
}
