using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Ferrule.Interop;

namespace Ferrule.Native;

/// <summary>Calls a native function that the caller keeps alive. The result is owned.</summary>
internal static unsafe class Calls
{
    /// <summary>The stack space for one call's short strings and array views.</summary>
    private const int ScratchSize = 1024;

    /// <summary>The most arguments on the quick path.</summary>
    private const int QuickCount = 6;

    /// <summary>Calls with scalars and whole objects, and leaves anything else to the general path.</summary>
    /// <remarks>Unrolled, so that once inlined it has code for just the arguments that there are.</remarks>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static Value Call(nint function, ulong viewArguments, ReadOnlySpan<Argument> args)
    {
        Unsafe.SkipInit(out QuickValues storage);
        Value* values = (Value*)&storage;
        Hazards hazards = Hazards.Current;
        int mark = hazards.Depth;
        bool ready = args.Length <= QuickCount
            && (args.Length <= 0 || TryPass(args[0], values, hazards, mark))
            && (args.Length <= 1 || TryPass(args[1], values + 1, hazards, mark + 1))
            && (args.Length <= 2 || TryPass(args[2], values + 2, hazards, mark + 2))
            && (args.Length <= 3 || TryPass(args[3], values + 3, hazards, mark + 3))
            && (args.Length <= 4 || TryPass(args[4], values + 4, hazards, mark + 4))
            && (args.Length <= 5 || TryPass(args[5], values + 5, hazards, mark + 5));
        if (!ready)
        {
            hazards.PopTo(mark);
            return Call(function, viewArguments, args, []);
        }

        Value result;
        int status = Imports.ferrule_function_call(function, values, (nuint)args.Length, &result);
        hazards.PopTo(mark);
        return Errors.Check(status, &result);
    }

    /// <summary>Calls with any arguments, the last of which go to the parameters in names.</summary>
    public static Value Call(
        nint function, ulong viewArguments, ReadOnlySpan<Argument> args, ReadOnlySpan<Argument> names)
    {
        if (args.Length > Imports.MaxArguments)
        {
            throw new ArgumentException(
                $"A call takes at most {Imports.MaxArguments} arguments, but got {args.Length}.");
        }

        int count = args.Length + names.Length;
        Value* values = stackalloc Value[count];
        bool* owned = stackalloc bool[count];
        long* space = stackalloc long[ScratchSize / sizeof(long)];
        var scratch = new Span<byte>(space, ScratchSize);
        Hazards hazards = Hazards.Current;
        int mark = hazards.Depth;
        int ready = 0;
        try
        {
            for (; ready < count; ready++)
            {
                Argument arg = ready < args.Length ? args[ready] : names[ready - args.Length];
                bool mayView = ready < Math.Min(64, args.Length - names.Length) && (viewArguments >> ready & 1) != 0;
                owned[ready] = !TryLend(arg, mayView, hazards, ref scratch, out values[ready]);
                if (owned[ready])
                {
                    values[ready] = arg.ToOwned();
                }
            }

            Value result;
            int status = names.IsEmpty
                ? Imports.ferrule_function_call(function, values, (nuint)args.Length, &result)
                : Imports.ferrule_function_call_named(
                    function, values, (nuint)args.Length, values + args.Length, (nuint)names.Length, &result);
            return Errors.Check(status, &result);
        }
        finally
        {
            for (int i = 0; i < ready; i++)
            {
                if (owned[i])
                {
                    values[i].Dispose();
                }
            }

            hazards.PopTo(mark);
        }
    }

    /// <summary>Passes an argument that needs no conversion.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static bool TryPass(in Argument arg, Value* value, Hazards hazards, int depth)
    {
        *value = arg.Value;

        // A scalar is pushed too, to keep the depths constant. One that looks like an address only
        // puts off that object's release until the call ends.
        hazards.Push((nint)arg.Bits, depth);
        return arg.Tag >= Tag.String
            ? Unsafe.As<NativeObject>(arg.Source!).Handle.Admits(hazards)
            : arg.Tag != Tag.Pending;
    }

    /// <summary>Passes an argument without making a native object, if there is a way.</summary>
    private static bool TryLend(in Argument arg, bool mayView, Hazards hazards, ref Span<byte> scratch, out Value value)
    {
        value = arg.Value;
        if (arg.Source is NativeObject owner && !owner.Handle.TryGuard(hazards, hazards.Depth))
        {
            throw owner.ClosedError();
        }

        if (value.Tag != Tag.Pending)
        {
            return true;
        }

        byte* space = (byte*)Unsafe.AsPointer(ref MemoryMarshal.GetReference(scratch));
        if (arg.Source is string text && Text.TryEncode(text, scratch, out int used))
        {
            value = new Value(Tag.StringView, (long)space, (uint)used);
        }
        else if (!mayView
            || arg.Source is not NDArray view
            || !view.TryDescribe(space, scratch.Length, out value, out used))
        {
            return false;
        }

        // What follows stays aligned for a tensor.
        scratch = scratch[((used + 7) & ~7)..];
        return true;
    }

    [InlineArray(QuickCount)]
    private struct QuickValues
    {
        private Value _first;
    }
}
