package dev.ferrule.tests;

import static dev.ferrule.tests.Expect.error;
import static dev.ferrule.tests.Fixtures.call;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.ferrule.FerruleException;
import dev.ferrule.FerruleModule;
import dev.ferrule.Instance;
import dev.ferrule.TFloat32;
import dev.ferrule.TUInt8;
import dev.ferrule.ndarray.Indices;
import fixture.ColorSpace;
import fixture.FixtureModule;
import fixture.Image;
import fixture.Probe;
import fixture.SharedProbe;
import fixture.Tracker;
import fixture_peer.FixturePeerModule;
import fixture_peer.Signal;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(NoLeaks.class)
class InstanceTest {
  @Test
  void classMembers() {
    try (Tracker tracker = new Tracker(2);
        Tracker other = Tracker.of(List.of(10.0, 20.0))) {
      tracker.push(TFloat32.vectorOf(1, 2));
      tracker.push(4);
      assertEquals(3, tracker.mean());
      tracker.absorb(other);
      assertEquals(4, tracker.count());
      tracker.setLabel("é");
      assertEquals("é", tracker.label());
      error(IllegalArgumentException.class, () -> tracker.setWindow(0), "positive");
      assertEquals(15, FixtureModule.echoTrackers(List.of(other)).get(0).mean());
    }
    error(IllegalArgumentException.class, () -> new Tracker(-1), "positive");
  }

  @Test
  void classMembersWithoutAWrapper() {
    try (Instance tracker = (Instance) call("Tracker")) {
      call("Tracker.push", tracker, 3);
      call("Tracker.window", tracker, 7);
      assertEquals(7L, call("Tracker.window", tracker));
      assertEquals(3.0, call("Tracker.mean", tracker));
      assertEquals("fixture.Tracker", tracker.toString());
      error(IllegalArgumentException.class, () -> call("Probe.read", tracker, 0), "Probe");
    }
  }

  @Test
  void retainMakesAnIndependentOwner() {
    Probe probe = new Probe();
    Probe second = probe.retain();
    probe.close();
    second.read(0);
    assertEquals(1, FixtureModule.probesAlive());
    second.close();
    assertEquals(0, FixtureModule.probesAlive());
  }

  @Test
  void guardedMethods() throws Exception {
    try (Probe probe = new Probe();
        SharedProbe shared = new SharedProbe()) {
      Expect.onThreads(4, thread -> probe.write(10));
      assertEquals(1, probe.mostAtOnce());

      // Each call ends only once the other has begun.
      CountDownLatch readers = new CountDownLatch(2);
      Expect.onThreads(2, thread -> probe.readWith(() -> Expect.meet(readers)));
      CountDownLatch writers = new CountDownLatch(2);
      Expect.onThreads(2, thread -> shared.writeWith(() -> Expect.meet(writers)));
    }
  }

  @Test
  void writerNotStarved() throws Exception {
    AtomicBoolean written = new AtomicBoolean();
    CountDownLatch reading = new CountDownLatch(3);
    try (Probe probe = new Probe()) {
      Expect.onThreads(
          3,
          thread -> {
            if (thread == 0) {
              Expect.meet(reading);
              probe.write(0);
              written.set(true);
              return;
            }
            // The reads overlap, so there is never a moment without one.
            probe.read(100 * thread);
            reading.countDown();
            for (int i = 0; !written.get(); i++) {
              assertTrue(i < 50, "the writer still waits");
              probe.read(200);
            }
          });
    }
  }

  /** A copy that is made in the midst of pushAround has an odd count. */
  @Test
  void guardedCopy() throws Exception {
    try (Tracker tracker = new Tracker(1000)) {
      Expect.onThreads(
          3,
          thread -> {
            for (int i = 0; i < 200; i++) {
              switch (thread) {
                case 0 -> tracker.pushAround(Thread::yield);
                case 1 -> assertEquals(0, FixtureModule.copyTracker(() -> tracker) % 2);
                default ->
                    assertEquals(0, FixtureModule.copyAny(List.of(tracker)).get(0).count() % 2);
              }
            }
          });
    }
  }

  @Test
  void conflictingReentry() {
    try (Probe probe = new Probe()) {
      probe.readWith(() -> probe.read(0));
      error(FerruleException.class, () -> probe.readWith(() -> probe.write(0)), "Probe");
      error(FerruleException.class, () -> probe.writeWith(() -> probe.read(0)), "Probe");
      probe.write(0);
    }
  }

  /** The runtime gives this up only after several seconds. */
  @Test
  @Tag("full")
  void conflictingReentryFromAJoinedThread() {
    try (Probe probe = new Probe()) {
      error(FerruleException.class, () -> probe.writeOnThread(() -> probe.write(0)), "Probe");
    }
  }

  @Test
  void objectAcrossModules() {
    try (Tracker tracker = new Tracker();
        Instance made = FixturePeerModule.newTracker(3)) {
      FixturePeerModule.pushTwice(tracker, 1);
      assertEquals(2, tracker.count());
      assertEquals(3, assertInstanceOf(Tracker.class, made).window());
    }
  }

  @Test
  void arraySubclass() {
    try (Image image = new Image(2, 2, ColorSpace.BGR);
        Signal signal = new Signal(4, 8000)) {
      image.paint(2);
      image.setCaption("a cat");
      assertEquals(24, FixtureModule.pixelSum(image));
      assertEquals(2, image.getInt(1, 1, 2));
      assertEquals(ColorSpace.BGR, FixtureModule.echoImage(image).space());
      assertEquals(
          "a cat", assertInstanceOf(Image.class, FixtureModule.echoArray(image)).caption());
      assertEquals("a cat", image.retain().caption());
      assertEquals(8000, assertInstanceOf(Signal.class, call("echo_array", signal)).rate());
      error(
          IllegalArgumentException.class,
          () -> call("echo_image", TUInt8.ofShape(2, 2, 3)),
          "Image");
      error(IllegalArgumentException.class, () -> call("echo_image", image.slice(Indices.flip())));
    }
  }

  @Test
  void arraySubclassClash() {
    Fixtures.module();
    error(
        FerruleException.class,
        () -> FerruleModule.load(Fixtures.path("fixture_clash")),
        "vision.Image");
  }
}
