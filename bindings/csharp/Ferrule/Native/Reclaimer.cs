namespace Ferrule.Native;

/// <summary>Releases the objects of closed handles once no thread's <see cref="Hazards"/> hold them.</summary>
/// <remarks>
/// A user pushes the object and then reads whether its handle is closed. A closer marks the handle
/// closed and then reads every stack. One must see the other's write, which takes a fence on both
/// sides; the closer issues both, with a process-wide barrier, so that users need none. An object
/// that is still in use waits here, and the last of its users releases it.
/// </remarks>
internal static unsafe class Reclaimer
{
    /// <summary>Covers all that is here, and the stacks' growth. No deleter runs under it: one may block.</summary>
    public static readonly object Gate = new();

    /// <summary>Past this many threads, the idle ones are dropped, lest a burst slow later closes.</summary>
    private const int Crowd = 32;

    /// <summary>How many finalized handles share a barrier, once a collection has found more than that.</summary>
    private const int Batch = 256;

    private static readonly List<nint> Watched = [];
    private static readonly HashSet<nint> Retired = [];

    // The handles that have been finalized since the collection with that number.
    private static (int Collection, int Count) s_finalized;
    private static bool s_hasSweeper;

    public static void Watch(Hazards* hazards)
    {
        if (hazards->Position < 0)
        {
            hazards->Position = Watched.Count;
            Watched.Add((nint)hazards);
        }
    }

    public static void Forget(Hazards* hazards)
    {
        lock (Gate)
        {
            if (hazards->Position >= 0)
            {
                ((Hazards*)Watched[^1])->Position = hazards->Position;
                Watched[hazards->Position] = Watched[^1];
                Watched.RemoveAt(Watched.Count - 1);
                hazards->Position = -1;
            }
        }
    }

    /// <summary>Makes each thread ask to be watched again before its next push. It needs a barrier after it.</summary>
    public static void DismissAll() => Watched.ForEach(static hazards => ((Hazards*)hazards)->Dismiss());

    public static bool OthersAreBusy() =>
        Watched.Exists(static hazards => (Hazards*)hazards != Hazards.Current && ((Hazards*)hazards)->Depth > 0);

    /// <summary>Takes over a closed handle's reference.</summary>
    /// <remarks>A finalized handle needs the barrier too, since another finalizer may have revived it.</remarks>
    public static void Retire(nint pointer, bool finalized)
    {
        lock (Gate)
        {
            if (!Retired.Add(pointer))
            {
                // Not the last reference: the one that already waits protects this handle's users too.
                Imports.ferrule_object_release(pointer);
            }

            if (finalized && JoinsBatch())
            {
                return;
            }
        }

        Reclaim();
    }

    /// <summary>Releases the retired objects that nobody is using.</summary>
    public static void Reclaim()
    {
        var unused = new List<nint>();
        lock (Gate)
        {
            bool crowded = Watched.Count > Crowd;
            if (crowded)
            {
                DismissAll();
            }

            // A holder may pop just before it is flagged and miss the flag, so look again until
            // every holder was flagged before the barrier.
            var held = new List<nint>();
            bool flagged = crowded || Retired.Count > 0;
            while (flagged)
            {
                Interlocked.MemoryBarrierProcessWide();
                held.Clear();
                flagged = FlagHolders(held);
            }

            held.ForEach(static pointer => Retired.Remove(pointer));
            unused.AddRange(Retired);
            Retired.Clear();
            Retired.UnionWith(held);
        }

        unused.ForEach(Imports.ferrule_object_release);
    }

    /// <summary>Lists the retired objects that are in use, and says whether a holder is newly flagged.</summary>
    private static bool FlagHolders(List<nint> held)
    {
        bool flagged = false;
        for (int i = Watched.Count - 1; i >= 0; i--)
        {
            var hazards = (Hazards*)Watched[i];
            foreach (nint pointer in hazards->Held)
            {
                if (Retired.Contains(pointer))
                {
                    held.Add(pointer);
                    flagged |= !hazards->HoldsRetired;
                    hazards->HoldsRetired = true;
                }
            }

            if (hazards->HasLeft)
            {
                Forget(hazards);
            }
        }

        return flagged;
    }

    private static bool JoinsBatch()
    {
        int collection = GC.CollectionCount(0);
        s_finalized = (collection, collection == s_finalized.Collection ? s_finalized.Count + 1 : 1);
        if (s_finalized.Count < Batch || s_finalized.Count % Batch == 0)
        {
            return false;
        }

        if (!s_hasSweeper)
        {
            s_hasSweeper = true;
            _ = new Sweeper();
        }

        return true;
    }

    /// <summary>No finalizer knows that it is the last, so the next collection ends a batch that is not full.</summary>
    private sealed class Sweeper
    {
        ~Sweeper()
        {
            s_hasSweeper = false;
            Reclaim();
        }
    }
}
