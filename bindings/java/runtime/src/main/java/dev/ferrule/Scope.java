package dev.ferrule;

import dev.ferrule.internal.lifetime.Handle;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Closes the arrays that its thread makes while it is open. It leaves alone modules, functions,
 * instances and the arrays that a callback receives.
 *
 * <pre>{@code
 * try (Scope scope = Scope.open()) {
 *   TFloat32 blurred = ImagingModule.blur(image);
 *   return scope.keep(ImagingModule.edges(blurred));
 * }
 * }</pre>
 */
public final class Scope implements AutoCloseable {
  private static final int LEAST_PRUNED = 64;
  private static final ThreadLocal<Scope> CURRENT = new ThreadLocal<>();

  private final Thread thread = Thread.currentThread();
  private final Scope parent = CURRENT.get();
  private final Set<Handle> handles = new LinkedHashSet<>();
  private int pruneAt = LEAST_PRUNED;
  private boolean closed;

  private Scope() {}

  /** {@return a new scope, inside this thread's current one} */
  public static Scope open() {
    Scope scope = new Scope();
    CURRENT.set(scope);
    return scope;
  }

  /**
   * Lets an array outlive this scope. It passes to the enclosing scope, or else to the caller.
   * Keeping a view keeps the array that it was taken from.
   *
   * @param <T> the array's type
   * @param array an array, which need not be this scope's
   * @return {@code array}
   */
  public <T extends NDArray> T keep(T array) {
    checkThread();
    Handle handle = ((NDArray) array).owner();
    handle.checkOpen();
    if (handles.remove(handle) && parent != null) {
      parent.add(handle);
    }
    return array;
  }

  /** Closes this scope's arrays, and any scope still open inside it. It may be called again. */
  @Override
  public void close() {
    checkThread();
    if (closed) {
      return;
    }
    for (Scope inner = CURRENT.get(); inner != null && inner != this; inner = inner.parent) {
      inner.end();
    }
    CURRENT.set(parent);
    end();
  }

  /** Gives a new array's handle to the current scope, if there is one. */
  static void track(Handle handle) {
    Scope scope = CURRENT.get();
    if (scope != null) {
      scope.add(handle);
    }
  }

  /** Makes {@code scope}, which may be null, the current one, and gives the one that was. */
  static Scope swap(Scope scope) {
    Scope previous = CURRENT.get();
    CURRENT.set(scope);
    return previous;
  }

  private void add(Handle handle) {
    if (handles.size() == pruneAt) {
      handles.removeIf(Handle::isClosed);
      pruneAt = Math.max(LEAST_PRUNED, 2 * handles.size());
    }
    handles.add(handle);
  }

  private void end() {
    closed = true;
    Handle[] inOrder = handles.toArray(new Handle[0]);
    handles.clear();
    for (int i = inOrder.length - 1; i >= 0; i--) {
      inOrder[i].close();
    }
  }

  private void checkThread() {
    if (Thread.currentThread() != thread) {
      throw new IllegalStateException("the scope belongs to the thread " + thread.getName());
    }
  }
}
