using System.Collections.Concurrent;

namespace Ferrule.Native;

/// <summary>The threads of async calls, which start as they are needed and end when they are idle.</summary>
/// <remarks>Not the thread pool's: blocked calls would starve the very timers that cancel them.</remarks>
internal sealed class Workers : TaskScheduler
{
    private static readonly TimeSpan IdleLife = TimeSpan.FromSeconds(10);

    private readonly ConcurrentQueue<Task> _queue = new();
    private readonly SemaphoreSlim _queued = new(0);

    // The queue's lock covers both. Unfinished tasks are those that wait or run.
    private int _threads;
    private int _unfinished;

    public override int MaximumConcurrencyLevel => Environment.ProcessorCount + 4;

    protected override void QueueTask(Task task)
    {
        lock (_queue)
        {
            if (_unfinished >= _threads && _threads < MaximumConcurrencyLevel)
            {
                new Thread(Work) { IsBackground = true, Name = "Ferrule worker" }.UnsafeStart();
                _threads++;
            }

            _unfinished++;
        }

        _queue.Enqueue(task);
        _queued.Release();
    }

    protected override bool TryExecuteTaskInline(Task task, bool taskWasPreviouslyQueued) => false;

    protected override IEnumerable<Task> GetScheduledTasks() => _queue;

    private void Work()
    {
        while (true)
        {
            bool ran = RunOne();
            lock (_queue)
            {
                if (ran)
                {
                    _unfinished--;
                }
                else if (_unfinished < _threads)
                {
                    _threads--;
                    return;
                }
            }
        }
    }

    /// <summary>A method of its own, so that an idle thread does not keep its last task alive.</summary>
    private bool RunOne()
    {
        if (!_queued.Wait(IdleLife) || !_queue.TryDequeue(out Task? task))
        {
            return false;
        }

        TryExecuteTask(task);
        return true;
    }
}
