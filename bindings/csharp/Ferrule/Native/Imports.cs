using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[assembly: DisableRuntimeMarshalling]
[module: SkipLocalsInit]

namespace Ferrule.Native;

/// <summary>
/// The functions of ferrule.h and stop.h, which state their contracts. None suppresses the GC transition,
/// since a call or a release may run managed code.
/// </summary>
internal static unsafe partial class Imports
{
    /// <summary>With its prefix on every platform: ferrule.dll would clash with Ferrule.dll.</summary>
    public const string Library = "libferrule";

    public const uint AbiVersion = 2;
    public const int MaxRank = 64;
    public const int MaxArguments = 1024;
    public const int MaxNesting = 64;
    public const uint LoadMapped = 1;
    public const uint FunctionQuick = 1;
    public const uint FunctionStoppable = 4;

    [LibraryImport(Library)]
    public static partial void ferrule_object_retain(nint handle);

    [LibraryImport(Library)]
    public static partial void ferrule_object_release(nint handle);

    [LibraryImport(Library)]
    public static partial nint ferrule_object_context(nint handle, nint deleter);

    [LibraryImport(Library)]
    public static partial uint ferrule_object_type(nint handle);

    [LibraryImport(Library)]
    public static partial Value* ferrule_object_items(nint handle, out nuint count);

    [LibraryImport(Library)]
    public static partial int ferrule_object_signature(nint handle, Value* result);

    [LibraryImport(Library)]
    public static partial byte* ferrule_value_data(in Value value, out nuint size);

    [LibraryImport(Library)]
    public static partial int ferrule_string_create(byte* data, nuint size, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_bytes_create(byte* data, nuint size, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_list_create(Value* items, nuint count, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_list_pack(DType dtype, void* data, nuint count, Value* result);

    [LibraryImport(Library)]
    public static partial void* ferrule_list_block(nint list, out DType dtype, out nuint count);

    [LibraryImport(Library)]
    public static partial int ferrule_map_create(Value* items, nuint count, Value* result);

    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]
    public static partial int ferrule_fail(string kind, string message, nint cause, Value* result);

    [LibraryImport(Library)]
    public static partial nint ferrule_error_kind(nint error);

    [LibraryImport(Library)]
    public static partial nint ferrule_error_message(nint error);

    [LibraryImport(Library)]
    public static partial nint ferrule_error_cause(nint error);

    [LibraryImport(Library)]
    public static partial int ferrule_function_create(
        nint call, nint context, nint deleter, byte* signature, nint scope, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_function_call(
        nint function, Value* args, nuint count, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_function_call_named(
        nint function, Value* args, nuint count, Value* names, nuint nameCount, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_function_describe(nint function, FunctionInfo* info);

    [LibraryImport(Library)]
    public static partial int ferrule_function_register(ReadOnlySpan<byte> name, nint function, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_function_lookup(ReadOnlySpan<byte> name, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_module_load(ReadOnlySpan<byte> path, nint options, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_module_function(
        nint module, ReadOnlySpan<byte> name, ReadOnlySpan<byte> prototype, Value* result);

    [LibraryImport(Library)]
    public static partial uint ferrule_module_type(nint module, ReadOnlySpan<byte> key);

    [LibraryImport(Library)]
    public static partial int ferrule_instance_create(
        uint type, nint data, nint deleter, Value* result);

    [LibraryImport(Library)]
    public static partial nint ferrule_instance_data(nint instance, uint type);

    [LibraryImport(Library)]
    public static partial int ferrule_array_create(
        DType dtype, int rank, ReadOnlySpan<long> shape, ArrayFlags flags, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_array_wrap(
        Tensor* tensor, ArrayFlags flags, nint stream, nint owner, nint deleter, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_array_from_dlpack(nint tensor, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_array_to_dlpack(nint array, out nint tensor, Value* result);

    [LibraryImport(Library)]
    public static partial Tensor* ferrule_array_tensor(nint array);

    [LibraryImport(Library)]
    public static partial int ferrule_array_describe(nint array, ArrayInfo* info);

    [LibraryImport(Library)]
    public static partial int ferrule_array_view(
        nint array,
        int rank,
        ReadOnlySpan<long> shape,
        ReadOnlySpan<long> strides,
        long offset,
        ArrayFlags flags,
        Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_array_reshape(
        nint array, int rank, ReadOnlySpan<long> shape, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_array_transpose(
        nint array, int count, ReadOnlySpan<int> axes, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_array_copy(nint array, DType* dtype, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_array_assign(nint target, nint source, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_array_get(
        nint array, int count, ReadOnlySpan<long> index, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_array_set(
        nint array, int count, ReadOnlySpan<long> index, in Value value, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_array_load(ReadOnlySpan<byte> path, uint flags, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_array_save(nint array, ReadOnlySpan<byte> path, Value* result);

    [LibraryImport(Library)]
    public static partial int ferrule_stop_create(Value* result);

    [LibraryImport(Library)]
    public static partial void ferrule_stop_request(nint token);

    [LibraryImport(Library)]
    public static partial nint ferrule_stop_swap(nint token);

    [LibraryImport(Library)]
    public static partial int ferrule_stop_listen(
        nint token, delegate* unmanaged<nint, void> call, nint context, nint deleter, Value* result);
}
