using Ferrule.Interop;

namespace Ferrule.Native;

/// <summary>An ordinary call on a worker, which owns its function and arguments until the call has ended.</summary>
/// <remarks>
/// Cancelling ends the task at once, unless a stoppable function is running: that ends soon, and its
/// caller may then be sure that native code has let go of the arguments.
/// </remarks>
internal sealed class AsyncCall<T>
{
    private const int Queued = 0;
    private const int Running = 1;
    private const int Settled = 2;

    private readonly TaskCompletionSource<T> _outcome = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly Value _function;
    private readonly Value[] _args;
    private readonly int _nameCount;
    private readonly Func<Value, T> _take;
    private readonly CancellationToken _token;
    private readonly bool _isStoppable;
    private CancellationTokenRegistration _onCancel;
    private int _state;

    private AsyncCall(Value function, int count, int nameCount, Func<Value, T> take, CancellationToken token)
    {
        _args = new Value[count];
        _function = function.Retain();
        _nameCount = nameCount;
        _take = take;
        _token = token;
        _isStoppable = token.CanBeCanceled && (FunctionInfo.Of(function.Object).Flags & Imports.FunctionStoppable) != 0;
    }

    /// <summary>Queues a call of a borrowed function. Take converts and releases its result, on the worker.</summary>
    public static Task<T> Start(
        Value function, ReadOnlySpan<Argument> args, int nameCount, Func<Value, T> take, CancellationToken token)
    {
        Calls.RequireCount(args.Length - nameCount);
        var call = new AsyncCall<T>(function, args.Length, nameCount, take, token);
        try
        {
            for (int i = 0; i < args.Length; i++)
            {
                call._args[i] = args[i].ToOwned(0);
            }

            call._onCancel = token.UnsafeRegister(static call => ((AsyncCall<T>)call!).Cancel(), call);
            _ = Task.Factory.StartNew(
                static call => ((AsyncCall<T>)call!).Run(),
                call,
                CancellationToken.None,
                TaskCreationOptions.DenyChildAttach | TaskCreationOptions.HideScheduler,
                Runtime.Scheduler);
            return call._outcome.Task;
        }
        catch
        {
            call._onCancel.Unregister();
            call.TryWithdraw();
            throw;
        }
    }

    private bool TryMove(int from, int to) => Interlocked.CompareExchange(ref _state, to, from) == from;

    private bool TryWithdraw()
    {
        bool withdrawn = TryMove(Queued, Settled);
        if (withdrawn)
        {
            Release();
        }

        return withdrawn;
    }

    private void Cancel()
    {
        if (TryWithdraw() || (!_isStoppable && TryMove(Running, Settled)))
        {
            _outcome.SetCanceled(_token);
        }
    }

    private void Run()
    {
        if (!TryMove(Queued, Running))
        {
            return;
        }

        T result = default!;
        Exception? failure = null;
        bool isAwaited = false;
        try
        {
            using Stop stop = Stop.BeginUntilExit(_token);
            Value owned = Calls.Call(_function.Object, _args, _nameCount);
            isAwaited = TryMove(Running, Settled);
            if (isAwaited)
            {
                result = _take(owned);
            }
            else
            {
                owned.Dispose();
            }
        }
        catch (Exception exception)
        {
            failure = exception;
            isAwaited |= TryMove(Running, Settled);
        }

        _onCancel.Unregister();
        Release();
        if (isAwaited)
        {
            Finish(result, failure);
        }
    }

    private void Finish(T result, Exception? failure)
    {
        if (failure is null)
        {
            _outcome.SetResult(result);
            return;
        }

        Exit.Linger();
        if (failure is OperationCanceledException && _token.IsCancellationRequested)
        {
            _outcome.SetCanceled(_token);
        }
        else
        {
            _outcome.SetException(failure);
        }
    }

    private void Release()
    {
        Array.ForEach(_args, static arg => arg.Dispose());
        _function.Dispose();
    }
}
