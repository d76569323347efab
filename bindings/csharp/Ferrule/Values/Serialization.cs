using Ferrule.Interop;
using Ferrule.Native;

namespace Ferrule.Values;

/// <summary>Stored values, as native arrays of bytes, which may be longer than any span.</summary>
internal static class Serialization
{
    private const int Chunk = 1 << 20;

    public static NDArray<byte> Write(object? value) => Builtins.Call<NDArray<byte>>("ferrule.serialize", [value]);

    public static T Read<T>(NDArray<byte> data)
    {
        Loader.OfferPlugins();
        LoadPackages(typeof(T));
        return Builtins.Call<T>("ferrule.deserialize", data);
    }

    public static void Copy(NDArray<byte> data, Stream destination)
    {
        for (long done = 0; done < data.Size; done += Chunk)
        {
            using ReadOnlyLease<byte> part = data[Slice.Between(done, done + Chunk)].LeaseReadOnly();
            destination.Write(part.Span);
        }
    }

    public static NDArray<byte> ReadToEnd(Stream source)
    {
        using var scope = new Scope();

        // One byte to spare, so that the read which finds the end needs no more room.
        long capacity = source.CanSeek ? Math.Max(0, source.Length - source.Position) + 1 : Chunk;
        NDArray<byte> data = NDArray.Zeros<byte>(capacity);
        long size = 0;
        while (ReadSome(source, data[Slice.Between(size, size + Chunk)]) is > 0 and int count)
        {
            size += count;
            if (size == data.Size)
            {
                using NDArray<byte> full = data;
                data = NDArray.Zeros<byte>(2 * size);
                data[Slice.Between(0, size)] = full;
            }
        }

        return data[Slice.Between(0, size)].Retain();
    }

    private static int ReadSome(Stream source, NDArray<byte> room)
    {
        using Lease<byte> lease = room.Lease();
        return source.Read(lease.Span);
    }

    /// <summary>The runtime restores an instance or a model with any library or plug-in that is loaded.</summary>
    private static void LoadPackages(Type type)
    {
        if (type.IsSubclassOf(typeof(TypedModel)))
        {
            TypedModel.OwnPlugin(type)?.Dispose();
        }
        else if (type.IsSubclassOf(typeof(Instance)))
        {
            Objects.Generated(type)?.Library?.Load();
        }

        Array.ForEach(type.GetElementType() is Type item ? [item] : type.GenericTypeArguments, LoadPackages);
    }
}
