namespace Ferrule.Native;

/// <summary>Keeps background threads, which .NET lets run, out of libraries as their statics are destroyed.</summary>
internal static class Exit
{
    /// <summary>How long running calls get to finish, in milliseconds.</summary>
    private const int Grace = 2000;

    /// <summary>How long new calls are held after that. Not for good: a later handler may wait for one.</summary>
    private const int Hold = 1000;

    private const int Poll = 5;

    private static readonly CancellationTokenSource Beginning = new();

    // The reclaimer's gate covers both.
    private static Thread? s_exiting;
    private static long s_holdsUntil;

    public static bool HasBegun => s_exiting is not null;

    /// <summary>Stops the calls that can be stopped, so that they end within the grace.</summary>
    public static CancellationToken Token => Beginning.Token;

    public static void Begin(object? sender, EventArgs args)
    {
        lock (Reclaimer.Gate)
        {
            s_exiting = Thread.CurrentThread;
            s_holdsUntil = long.MaxValue;
            Reclaimer.DismissAll();
            Interlocked.MemoryBarrierProcessWide();
        }

        // On another thread, since a module's listener may block.
        new Thread(Beginning.Cancel) { IsBackground = true }.UnsafeStart();
        lock (Reclaimer.Gate)
        {
            long end = Environment.TickCount64 + Grace;
            while (Reclaimer.OthersAreBusy() && Environment.TickCount64 < end)
            {
                Monitor.Wait(Reclaimer.Gate, Poll);
            }

            s_holdsUntil = Environment.TickCount64 + Hold;
        }

        Contexts.Retire();
    }

    /// <summary>Holds back a stopped call's outcome, lest its exception, unhandled, spoil the exit.</summary>
    public static void Linger()
    {
        if (HasBegun)
        {
            lock (Reclaimer.Gate)
            {
                Admit();
            }
        }
    }

    /// <summary>Precedes a thread's outermost call, under the gate, which it lets go of while it waits.</summary>
    public static void Admit()
    {
        while (HasBegun && s_exiting != Thread.CurrentThread && Environment.TickCount64 < s_holdsUntil)
        {
            Monitor.Wait(Reclaimer.Gate, Poll);
        }
    }
}
