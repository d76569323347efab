package dev.ferrule.internal.call;

import dev.ferrule.internal.jni.Jni;
import dev.ferrule.internal.jni.Native;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.spi.AbstractInterruptibleChannel;
import java.util.concurrent.CancellationException;

/**
 * The token of one stoppable call, and of those that its callbacks make.
 *
 * <p>It is a channel only because that is Java's one public way to hear of an interrupt as it
 * happens, on a platform or a virtual thread: the interrupting thread closes the channel.
 */
public final class Stop extends AbstractInterruptibleChannel {
  private static final ThreadLocal<Stop> CURRENT = new ThreadLocal<>();

  // The monitor orders the changes to these.
  private long token;
  private boolean requested;

  /** A plain store ends this, which not even a stack overflow can prevent. */
  private boolean running;

  /** Hears of interrupts again after a callback, whose own I/O takes the thread's one channel. */
  public static void resume() {
    Stop current = current();
    if (current != null) {
      current.begin();
    }
  }

  private static Stop current() {
    Stop last = CURRENT.get();
    return last != null && last.running ? last : null;
  }

  /** Makes a frame's call with the token of the call around it, or else with a new one. */
  static int callInterruptibly(Frame frame, long function, int named) {
    Stop outer = current();
    if (outer == null) {
      return new Stop().call(frame, function, named);
    }
    outer.begin();
    return frame.callWithToken(outer.token, function, named);
  }

  /** Makes a frame's call with this token, once, and gives its status. */
  public int call(Frame frame, long function, int named) {
    Stop outer = current();
    long own = Jni.stopToken();
    try {
      if (publish(own)) {
        throw new CancellationException("the call was stopped before it began");
      }
      if (Thread.currentThread().isInterrupted()) {
        Native.ferrule_stop_request(own);
      }
      CURRENT.set(this);
      running = true;
      begin();
      return frame.callWithToken(own, function, named);
    } finally {
      running = false;
      CURRENT.set(outer);
      publish(0);
      Native.ferrule_object_release(own);
      try {
        end(true);
      } catch (AsynchronousCloseException interrupted) {
        // The call has said so itself, unless it had ended. The thread's status stays set.
      }
    }
  }

  /**
   * Stops the call, now or when it begins. For any thread.
   *
   * <p>The module's listeners run on another thread. An interrupter holds a lock that the call's
   * thread needs after each callback, so a listener that waited for the call would never end.
   */
  public void request() {
    long shared = share();
    if (shared == 0) {
      return;
    }
    try {
      if (Native.ferrule_stop_requested(shared) == 0) {
        Workers.STOPPERS.execute(this::requestHere);
      }
      while (Native.ferrule_stop_requested(shared) == 0 && isPublished()) {
        Thread.yield();
      }
    } finally {
      Native.ferrule_object_release(shared);
    }
  }

  @Override
  protected void implCloseChannel() {
    request();
  }

  private void requestHere() {
    long shared = share();
    Native.ferrule_stop_request(shared);
    Native.ferrule_object_release(shared);
  }

  /** Sets the token, and tells whether a request came before. */
  private synchronized boolean publish(long next) {
    token = next;
    return requested;
  }

  private synchronized boolean isPublished() {
    return token != 0;
  }

  /** Notes a request, and gives a new reference to the token, or 0 outside the call. */
  private synchronized long share() {
    requested = true;
    Native.ferrule_object_retain(token);
    return token;
  }
}
