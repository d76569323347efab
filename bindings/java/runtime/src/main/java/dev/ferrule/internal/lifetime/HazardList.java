package dev.ferrule.internal.lifetime;

/**
 * The {@link Hazards} that a release must look at. Idle ones are swept out, so its cost follows the
 * calls in progress, and not the threads that there have been.
 *
 * <p>A frame publishes a handle before it checks that it is listed, and a sweep unlists it before
 * it checks that it is idle. So either the sweep keeps it, or the frame lists itself again.
 */
public final class HazardList {
  /** It never changes, so a reader needs no lock. */
  private record Node(Hazards hazards, Node next) {}

  /** So many are not worth a sweep. */
  private static final int FEW = 8;

  private static final int SEARCHES_PER_SWEEP = 256;

  private static volatile Node head;

  // Races on these only move a sweep.
  private static int length;
  private static int sweepAt = FEW;
  private static int searches;

  private HazardList() {}

  /** Tries again the releases that their frames have just missed. */
  public static void runDeferred() {
    for (Node node = head; node != null; node = node.next) {
      node.hazards.runDeferred();
    }
  }

  static synchronized void add(Hazards hazards) {
    if (length >= sweepAt) {
      sweep();
    }
    if (!hazards.listed) {
      head = new Node(hazards, head);
      hazards.listed = true;
      length++;
    }
  }

  /** Any that may be using a handle that has ended, or null. */
  static Hazards holderOf(long id) {
    if (length > FEW && ++searches >= SEARCHES_PER_SWEEP) {
      sweep();
    }
    for (Node node = head; node != null; node = node.next) {
      if (node.hazards.holds(id) && !node.hazards.isAbandoned()) {
        return node.hazards;
      }
    }
    return null;
  }

  private static synchronized void sweep() {
    Node kept = null;
    int count = 0;
    for (Node node = head; node != null; node = node.next) {
      node.hazards.listed = false;
      if (!node.hazards.isIdle()) {
        node.hazards.listed = true;
        kept = new Node(node.hazards, kept);
        count++;
      }
    }
    head = kept;
    length = count;
    sweepAt = 2 * (count + FEW);
    searches = 0;
  }
}
