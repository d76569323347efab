namespace Ferrule.Tests;

internal static class ScopeTests
{
    public static void ScopeReleasesArrays()
    {
        var before = Runtime.Live();
        using NDArray<int> outside = NDArray.From([1, 2]);
        NDArray<int> inside, view;
        using (new Scope())
        {
            inside = outside.Copy();
            view = outside[1..];
        }

        Assert.True(inside.IsClosed && !view.IsClosed);
        outside.Dispose();
        Assert.Equal(before, Runtime.Live());
    }

    public static void ScopeKeepsAResult()
    {
        NDArray<int> kept, retained, row;
        using (var outer = new Scope())
        {
            using (var inner = new Scope())
            {
                kept = inner.Keep(NDArray.From([1]));
                row = inner.Keep(NDArray.From([1, 2, 3, 4], 2, 2)[1, ..]);
                retained = NDArray.From([5]).Retain();
            }

            Assert.Equal(1, kept[0]);
            outer.Keep(row);
        }

        Assert.True(kept.IsClosed);
        Assert.Items([3, 4, 5], row.Concat(retained));
    }

    public static async Task ScopeFollowsAwait()
    {
        var opened = new TaskCompletionSource();
        Task<NDArray<int>> unrelated = Task.Run(async () =>
        {
            await opened.Task;
            return NDArray.From([3]);
        });
        NDArray<int> afterAwait, inTask;
        using (new Scope())
        {
            opened.SetResult();
            await Task.Delay(1).ConfigureAwait(false);
            afterAwait = NDArray.From([1]);
            inTask = await Task.Run(() => NDArray.From([2]));
            await unrelated;
        }

        using NDArray<int> other = await unrelated;
        Assert.True(afterAwait.IsClosed && inTask.IsClosed && !other.IsClosed);
    }

    public static async Task TaskMayOutliveItsScope()
    {
        var closed = new TaskCompletionSource();
        Task<NDArray<int>> late;
        using (new Scope())
        {
            late = Task.Run(async () =>
            {
                await closed.Task;
                return NDArray.From([4]);
            });
        }

        closed.SetResult();
        using NDArray<int> array = await late;
        Assert.Equal(4, array[0]);
    }
}
