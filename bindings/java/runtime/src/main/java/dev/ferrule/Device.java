package dev.ferrule;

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

  private static final int CUDA_HOST = 3;
  private static final int ROCM_HOST = 11;

  /** Returns the name and the id, such as {@code cuda:0}. */
  @Override
  public String toString() {
    return PackedFunc.callBuiltin("ferrule.device_name", (long) type) + ":" + id;
  }

  /** Host memory that a GPU's driver has pinned counts too. */
  boolean isCpu() {
    return type == CPU.type || type == CUDA_HOST || type == ROCM_HOST;
  }
}
