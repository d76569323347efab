using System.Runtime.InteropServices;

namespace Ferrule.Native;

/// <summary>The FERRULE_ARRAY_ flags.</summary>
[Flags]
internal enum ArrayFlags : uint
{
    None = 0,
    ReadOnly = 1,
    Borrowed = 2,
    Uninitialized = 4,
}

/// <summary>DLTensor.</summary>
[StructLayout(LayoutKind.Sequential)]
internal unsafe struct Tensor
{
    public byte* Data;
    public Device Device;
    public int Rank;
    public DType DType;
    public long* Shape;
    public long* Strides;
    public ulong ByteOffset;
}

/// <summary>ferrule_array_info.</summary>
[StructLayout(LayoutKind.Sequential)]
internal unsafe struct ArrayInfo
{
    public uint Size;
    public ArrayFlags Flags;
    public Tensor* Tensor;
    public nint Stream;
    public ulong NativeBytes;
    public uint Type;

    public static ArrayInfo Of(nint array)
    {
        var info = new ArrayInfo { Size = (uint)sizeof(ArrayInfo) };
        _ = Imports.ferrule_array_describe(array, &info);
        return info;
    }
}

/// <summary>ferrule_function_info.</summary>
[StructLayout(LayoutKind.Sequential)]
internal unsafe struct FunctionInfo
{
    public uint Size;
    public uint Flags;
    public ulong ViewArguments;
    public delegate* unmanaged<nint, Value*, nuint, Value*, int> Call;
    public nint Context;

    public static FunctionInfo Of(nint function)
    {
        var info = new FunctionInfo { Size = (uint)sizeof(FunctionInfo) };
        _ = Imports.ferrule_function_describe(function, &info);
        return info;
    }
}
