using System.Reflection;
using System.Runtime.InteropServices;

namespace Ferrule.Native;

/// <summary>Finds the files of an assembly's package, wherever a build or a publish has put them.</summary>
/// <remarks>
/// Without a RuntimeIdentifier, the SDK copies every target's libraries to runtimes/TARGET/native.
/// With one, it puts that target's beside the application, or in a single file that the host unpacks.
/// </remarks>
internal static class PackageFiles
{
    private static string? SystemName =>
        OperatingSystem.IsWindows() ? "win"
        : OperatingSystem.IsMacOS() ? "osx"
        : OperatingSystem.IsLinux() ? (UsesMusl ? "linux-musl" : "linux")
        : null;

    // Alpine's own build of .NET is named after the distribution.
    private static bool UsesMusl => RuntimeInformation.RuntimeIdentifier.Contains("musl", StringComparison.Ordinal)
        || RuntimeInformation.RuntimeIdentifier.StartsWith("alpine", StringComparison.Ordinal);

    // As packages name it. The runtime's own identifier may name a distribution.
    private static string Target => SystemName is null
        ? RuntimeInformation.RuntimeIdentifier
        : $"{SystemName}-{RuntimeInformation.ProcessArchitecture.ToString().ToLowerInvariant()}";

    /// <summary>The file name of a shared library, which has its lib prefix on every platform.</summary>
    public static string FileName(string library) =>
        library + (OperatingSystem.IsWindows() ? ".dll" : OperatingSystem.IsMacOS() ? ".dylib" : ".so");

    /// <summary>The path of a shared library, such as libimaging, for this platform.</summary>
    public static string Library(Assembly assembly, string library)
    {
        string[] folders = LibraryFolders(assembly);
        string file = FileName(library);
        return Find(folders, file) ?? LoadContexts.Find(assembly, library) ?? throw (OtherTargets(assembly, library) is [_, ..] others
            ? new PlatformNotSupportedException(
                $"{assembly.GetName().Name} has {library} for {string.Join(", ", others)}, but this process "
                + $"runs on {Target}. See --target in `ferrule pack --help`.")
            : Missing(assembly, $"{file} for {Target}", file, folders));
    }

    /// <summary>The absolute path of the folder that has a shared library, if any has.</summary>
    public static string? FolderOf(Assembly assembly, string library) =>
        Find(LibraryFolders(assembly), FileName(library)) is string path
            ? Path.GetDirectoryName(Path.GetFullPath(path))
            : null;

    /// <summary>The folder to which the package's targets file copied its resources, if it has any.</summary>
    public static string? Resources(Assembly assembly) => ResourceFolders(assembly).FirstOrDefault(Directory.Exists);

    /// <summary>The path of a model: a resource of its package, or beside a wrapper that has no package.</summary>
    public static string Model(Assembly assembly, string file)
    {
        // A model's package may have no library, but the runtime's lies where one would.
        return Find(Folders(), file)
            ?? (LoadContexts.Find(assembly, Imports.Library) is null ? null : Find(Folders(), file))
            ?? throw Missing(assembly, file, file, Folders());

        string[] Folders() => [.. ResourceFolders(assembly), .. Homes(assembly)];
    }

    // An assembly has no location in a single-file application, or if it came from a stream.
    private static string[] Homes(Assembly assembly) =>
        (Path.GetDirectoryName(assembly.Location) ?? HomeOf(LoadContexts.FolderOf(assembly))) is string home
            ? [home, AppContext.BaseDirectory]
            : [AppContext.BaseDirectory];

    private static string? HomeOf(string? libraries) =>
        libraries?.EndsWith(Path.Join("runtimes", Target, "native"), StringComparison.Ordinal) is true
            ? Path.GetFullPath("../../..", libraries)
            : libraries;

    private static string[] LibraryFolders(Assembly assembly) =>
    [
        .. Homes(assembly).SelectMany(home => new[] { Path.Join(home, "runtimes", Target, "native"), home }),
        .. (AppContext.GetData("NATIVE_DLL_SEARCH_DIRECTORIES") as string ?? "")
            .Split(Path.PathSeparator, StringSplitOptions.RemoveEmptyEntries),
    ];

    private static IEnumerable<string> ResourceFolders(Assembly assembly) =>
        Homes(assembly).Select(home => Path.Join(home, $"{assembly.GetName().Name}.resources"));

    private static string? Find(string[] folders, string file) =>
        folders.Select(folder => Path.Join(folder, file)).FirstOrDefault(File.Exists);

    private static string[] OtherTargets(Assembly assembly, string library) =>
    [
        .. Homes(assembly)
            .Select(home => new DirectoryInfo(Path.Join(home, "runtimes")))
            .Where(runtimes => runtimes.Exists)
            .SelectMany(runtimes => runtimes.EnumerateDirectories())
            .Where(target => target.EnumerateFiles($"{library}.*", SearchOption.AllDirectories).Any())
            .Select(target => target.Name)
            .Distinct()
            .Order(StringComparer.Ordinal),
    ];

    private static FileNotFoundException Missing(Assembly assembly, string what, string file, string[] folders) => new(
        $"{assembly.GetName().Name} needs {what}, which is in none of: "
        + string.Join(", ", folders.Select(Path.TrimEndingDirectorySeparator).Distinct()),
        file);
}
