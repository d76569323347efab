using System.Runtime.InteropServices;

namespace Ferrule.Native;

/// <summary>Makes a CancellationToken this thread's native stop token, for the length of a using block.</summary>
/// <remarks>A request to the token that the thread had before reaches this one too.</remarks>
internal sealed unsafe class Stop : IDisposable
{
    [ThreadStatic]
    private static Stop? t_innermost;

    private readonly CancellationToken _token;
    private readonly Stop? _outer = t_innermost;
    private readonly Value _native;
    private readonly nint _outerNative;
    private readonly Value _link;
    private readonly CancellationTokenRegistration _onCancel;
    private readonly CancellationTokenRegistration _onExit;

    private Stop(CancellationToken token, CancellationToken exit)
    {
        Value result;
        _token = token;
        _native = Errors.Check(Imports.ferrule_stop_create(&result), &result);
        _outerNative = Imports.ferrule_stop_swap(_native.Object);
        try
        {
            if (_outerNative != 0)
            {
                int status = Imports.ferrule_stop_listen(_outerNative, &Forward, _native.Object, 0, &result);
                _link = Errors.Check(status, &result);
            }

            _onCancel = token.UnsafeRegister(Request, this);
            _onExit = exit.UnsafeRegister(Request, this);
            t_innermost = this;
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    /// <summary>The token that this thread was given last, or none.</summary>
    public static CancellationToken Innermost => t_innermost?._token ?? default;

    /// <summary>The innermost of this thread's tokens that has been cancelled, or none.</summary>
    public static CancellationToken Cancelled
    {
        get
        {
            Stop? stop = t_innermost;
            while (stop is { _token.IsCancellationRequested: false })
            {
                stop = stop._outer;
            }

            return stop?._token ?? default;
        }
    }

    /// <summary>Gives null for a token that nothing can cancel, and throws for one that is cancelled.</summary>
    public static Stop? Begin(CancellationToken token)
    {
        token.ThrowIfCancellationRequested();
        return token.CanBeCanceled ? new Stop(token, default) : null;
    }

    /// <summary>For a worker's call, which the exit of the process stops too.</summary>
    public static Stop BeginUntilExit(CancellationToken token) => new(token, Exit.Token);

    public void Dispose()
    {
        t_innermost = _outer;
        Imports.ferrule_stop_swap(_outerNative);

        // Each waits for a request that another thread is making, so none outlasts the native token.
        _onCancel.Dispose();
        _onExit.Dispose();
        _link.Dispose();
        _native.Dispose();
    }

    private static void Request(object? stop) => Imports.ferrule_stop_request(((Stop)stop!)._native.Object);

    [UnmanagedCallersOnly]
    private static void Forward(nint inner) => Imports.ferrule_stop_request(inner);
}
