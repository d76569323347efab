namespace Ferrule;

/// <summary>A native error for which .NET has no exception of its own. A module's exceptions may extend it.</summary>
public class FerruleException : Exception
{
    /// <summary>Makes an error, as a callback might throw it.</summary>
    public FerruleException(string message, Exception? innerException = null)
        : base(message, innerException)
    {
    }

    /// <summary>The native error's kind, such as <c>runtime</c> or <c>lookup</c>. The set is open.</summary>
    public string Kind { get; init; } = "runtime";
}
