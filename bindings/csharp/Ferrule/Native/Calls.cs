using System.Runtime.CompilerServices;
using Ferrule.Interop;

namespace Ferrule.Native;

/// <summary>Calls a native function, which the caller keeps alive, with arguments of any kind.</summary>
internal static unsafe class Calls
{
    /// <summary>The stack space for one call's short strings and array views.</summary>
    private const int ScratchSize = 1024;

    /// <summary>The most arguments whose values lie on the stack.</summary>
    private const int UsualCount = 32;

    /// <summary>Gives the owned result. The last arguments are names, for as many of those before them.</summary>
    public static Value Call(nint function, ulong viewArguments, ReadOnlySpan<Argument> args, int nameCount = 0)
    {
        RequireCount(args.Length - nameCount);

        // The bits are for positions, which an argument that goes by name does not have.
        int positional = args.Length - (2 * nameCount);
        viewArguments &= positional < 64 ? (1ul << positional) - 1 : ulong.MaxValue;

        Unsafe.SkipInit(out UsualValues usual);
        Unsafe.SkipInit(out Scratch scratch);
        fixed (Value* values = args.Length <= UsualCount ? usual : new Value[args.Length].AsSpan())
        {
            // Lending throws nothing, so that the usual call needs no handler to pop its hazards.
            Hazards* hazards = Hazards.Current;
            int mark = hazards->Depth;

            // With or without objects, the call is seen to be running.
            *hazards->Push(mark, 1) = 0;
            bool lent = LendAll(args, viewArguments, hazards, new Span<byte>(&scratch, ScratchSize), values);
            Value result;
            int status = lent
                ? Enter(function, values, args.Length - nameCount, nameCount, &result)
                : ConvertAndEnter(function, args, values, nameCount, &result, mark);
            hazards->PopTo(mark);

            // A hazard keeps only the native side of a subclass's object.
            foreach (ref readonly Argument arg in args)
            {
                GC.KeepAlive(arg.Source);
            }

            return Errors.Check(status, &result);
        }
    }

    /// <summary>As the other overload, for values that the caller owns.</summary>
    public static Value Call(nint function, ReadOnlySpan<Value> args, int nameCount)
    {
        Hazards* hazards = Hazards.Current;
        int mark = hazards->Depth;
        *hazards->Push(mark, 1) = 0;
        fixed (Value* values = args)
        {
            Value result;
            int status = Enter(function, values, args.Length - nameCount, nameCount, &result);
            hazards->PopTo(mark);
            return Errors.Check(status, &result);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static void RequireCount(int count)
    {
        if (count > Imports.MaxArguments)
        {
            Refuse(count);
        }

        static void Refuse(int count) =>
            throw new ArgumentException($"A call takes at most {Imports.MaxArguments} arguments, but got {count}.");
    }

    /// <summary>Lends each argument or marks its value as pending, and says whether none is.</summary>
    private static bool LendAll(
        ReadOnlySpan<Argument> args, ulong viewArguments, Hazards* hazards, Span<byte> space, Value* values)
    {
        bool lent = true;
        for (int i = 0; i < args.Length; i++, viewArguments >>= 1)
        {
            int used = Lend(args[i], (viewArguments & 1) != 0, hazards, space, values + i);
            if (used < 0)
            {
                values[i] = new Value(Tag.Pending, 0);
                lent = false;
            }
            else
            {
                // What follows stays aligned for a tensor.
                space = space[((used + 7) & ~7)..];
            }
        }

        return lent;
    }

    /// <summary>Passes an argument without making a native object. Gives the space that it took, or -1.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int Lend(in Argument arg, bool mayView, Hazards* hazards, Span<byte> space, Value* value)
    {
        if (arg.Wrapper is NativeObject wrapper)
        {
            *value = wrapper.Borrowed;
            return !wrapper.Handle.TryProtect(hazards, hazards->Depth) ? -1
                : wrapper.IsView ? Unsafe.As<NDArray>(wrapper).Lend(mayView, hazards, space, value)
                : 0;
        }

        *value = arg.Immediate;
        return arg.Tag != Tag.Pending ? 0 : arg.Source is string text ? Text.Lend(text, space, value) : -1;
    }

    /// <summary>Makes native objects of the arguments that are pending, for the length of the call.</summary>
    private static int ConvertAndEnter(
        nint function, ReadOnlySpan<Argument> args, Value* values, int nameCount, Value* result, int mark)
    {
        Span<Value> owned = stackalloc Value[args.Length];
        int made = 0;
        try
        {
            for (int i = 0; i < args.Length; i++)
            {
                if (values[i].Tag == Tag.Pending)
                {
                    values[i] = args[i].ToOwned(0);
                    owned[made++] = values[i];
                }
            }

            return Enter(function, values, args.Length - nameCount, nameCount, result);
        }
        finally
        {
            foreach (Value value in owned[..made])
            {
                value.Dispose();
            }

            Hazards.Current->PopTo(mark);
        }
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static int Enter(nint function, Value* values, int count, int nameCount, Value* result) => nameCount == 0
        ? Imports.ferrule_function_call(function, values, (nuint)count, result)
        : Imports.ferrule_function_call_named(function, values, (nuint)count, values + count, (nuint)nameCount, result);

    [InlineArray(UsualCount)]
    private struct UsualValues
    {
        private Value _first;
    }

    [InlineArray(ScratchSize / sizeof(long))]
    private struct Scratch
    {
        private long _first;
    }
}
