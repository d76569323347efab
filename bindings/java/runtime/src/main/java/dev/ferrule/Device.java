package dev.ferrule;

/**
 * Where an array's memory is, as DLPack describes it.
 *
 * @param type the kind of device, a {@code DLDeviceType}
 * @param id which one of that kind
 */
public record Device(int type, int id) {
  /** Main memory: the only place where Java can read elements. */
  public static final Device CPU = new Device(1, 0);

  /** Returns the name and the id, such as {@code cuda:0}. */
  @Override
  public String toString() {
    return PackedFunc.callBuiltin("ferrule.device_name", (long) type) + ":" + id;
  }

  boolean isCpu() {
    return type == CPU.type;
  }
}
