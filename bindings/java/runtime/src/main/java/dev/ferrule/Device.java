package dev.ferrule;

import dev.ferrule.internal.marshal.Builtins;
import java.io.Serializable;

/**
 * Where an array's memory is, as DLPack describes it.
 *
 * @param type the kind of device, a {@code DLDeviceType}
 * @param id which one of that kind
 * @serial exclude
 */
public record Device(int type, int id) implements Serializable {
  /** Main memory, where Java can read elements. */
  public static final Device CPU = new Device(1, 0);

  /** Returns the name and the id, such as {@code cuda:0}. */
  @Override
  public String toString() {
    return Builtins.call("ferrule.device_name", (long) type) + ":" + id;
  }
}
